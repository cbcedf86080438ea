// Server-sent events over fetch, from the first one, resuming after a break.

import { request } from "./api.js";

export const isFinal = (status) => !["queued", "running"].includes(status);

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

async function* parse(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines
      .filter((line) => line.startsWith("data:"))
      .map((line) => JSON.parse(line.slice(5)));
  }
}

/** Calls `onEvent` until the job `job`, or the comparison if that is null, is over. */
export async function follow(path, job, { signal, onEvent, onConnection }) {
  const headers = {};
  while (!signal.aborted) {
    try {
      const response = await request(`${path}/events`, { headers, signal });
      onConnection(true);
      for await (const event of parse(response)) {
        headers["Last-Event-ID"] = event.id;
        onEvent(event);
        if (event.job === job && isFinal(event.status)) return;
      }
    } catch (error) {
      if (error.status < 500) throw error;
      onConnection(false);
    }
    await pause(1000);
  }
}

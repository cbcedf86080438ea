// Draws a figure at the width that it has. The report inlines this file, so it imports nothing.

const NARROWEST_PANEL = 270;
const AROUND_PANELS = 60;
const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["toImage", "resetScale2d"]],
};

/** The layout with as many panels to a row as fit. */
function fitted(original, width) {
  const layout = { ...structuredClone(original), width };
  // A finger on the plot should scroll the page, not zoom.
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  const { grid } = layout;
  const columns = Math.max(1, Math.floor(width / NARROWEST_PANEL));
  if (!grid || grid.columns <= columns) return layout;
  const yAxes = Object.keys(layout).filter((name) => name.startsWith("yaxis"));
  const rows = Math.ceil(yAxes.length / columns);
  layout.height = ((layout.height - AROUND_PANELS) / grid.rows) * rows + AROUND_PANELS;
  Object.assign(grid, { rows, columns });
  yAxes.forEach((name, panel) => panel % columns || (layout[name].showticklabels = true));
  return layout;
}

/** Draws again whenever the width changes. Returns a function that takes a newer figure. */
export function draw(element, figure, { onPick, isLazy = false } = {}) {
  let width = 0;
  async function render() {
    if (!element.clientWidth) return;
    const isFirst = !width;
    width = element.clientWidth;
    await Plotly.react(element, figure.data, fitted(figure.layout, width), CONFIG);
    if (!isFirst) return;
    element.on(
      "plotly_click",
      ({ points: [point] }) => point.customdata == null || onPick?.(point.customdata),
    );
    element.dataset.drawn = "";
  }
  const resizing = new ResizeObserver(
    () => width === element.clientWidth || requestAnimationFrame(render),
  );
  const nearing = new IntersectionObserver(
    (entries) => entries.at(-1).isIntersecting && resizing.observe(element),
    { rootMargin: "300px" },
  );
  (isLazy ? nearing : resizing).observe(element);
  element.style.minHeight = `${figure.layout.height}px`;
  return (next) => {
    figure = next;
    if (width) render();
  };
}

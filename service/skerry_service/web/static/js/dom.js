// Building elements. Strings only ever become text nodes, so users' text is never markup.

const PROPERTIES = new Set(["value", "checked", "selected"]);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.button", {href}, "Go")`. The attributes are optional; false and null leave one out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  element.append(...present(children));
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (PROPERTIES.has(name)) element[name] = value;
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

let lastId = 0;
export const newId = () => `id-${++lastId}`;

// Makes elements. Text only ever becomes a text node, so no name or source line can be markup.

/** @typedef {Record<string, any>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const nodes = document.createDocumentFragment();
  /** @param {Child} child */
  const add = (child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child instanceof Node) nodes.append(child);
    else if (child !== null && child !== undefined && child !== false) nodes.append(String(child));
  };
  add(children);
  element.replaceChildren(nodes);
  return element;
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {Attributes} attributes `onNAME` is a listener, and `style` an object.
 */
function describe(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    // The security policy forbids style attributes, but not this.
    else if (name === 'style') Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? '' : value);
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | string} attributes Or its classes.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  describe(element, typeof attributes === 'string' ? { class: attributes || null } : attributes);
  return fill(element, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  describe(element, attributes);
  return fill(element, children);
}

/**
 * A box whose content is made again whenever its width changes.
 * @param {string} classes
 * @param {(width: number) => Child} draw
 */
export function sized(classes, draw) {
  const box = h('div', classes);
  let drawn = 0;
  new ResizeObserver(() =>
    // Not at once: the new content changes the height, which an observer must not do.
    requestAnimationFrame(() => {
      const width = box.clientWidth;
      if (width && width !== drawn) fill(box, draw((drawn = width)));
    }),
  ).observe(box);
  return box;
}

/**
 * @param {Child} label
 * @param {() => void} onclick
 * @param {Attributes} attributes
 */
export function button(label, onclick, attributes = {}) {
  return h('button', { type: 'button', onclick, ...attributes }, label);
}

/**
 * Bring an element into view, and the keyboard to it.
 * @param {HTMLElement} element
 */
export function pointOut(element) {
  document.querySelectorAll('.pointed').forEach((other) => other.classList.remove('pointed'));
  element.classList.add('pointed');
  element.focus({ preventScroll: true });
  // Charts above it get their heights in the next frame or two.
  requestAnimationFrame(() => requestAnimationFrame(() => element.scrollIntoView({ block: 'center' })));
}

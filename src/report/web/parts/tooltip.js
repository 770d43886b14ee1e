import { fill, h } from '../lib/dom.js';
import { clamp, shorten } from '../lib/units.js';

const box = h('div', { class: 'tooltip', role: 'tooltip', hidden: true });

export function hideTip() {
  box.hidden = true;
}

/**
 * @param {{clientX: number, clientY: number}} at
 * @param {string[]} lines The first is its title.
 */
export function showTip({ clientX, clientY }, [title, ...lines]) {
  fill(
    box,
    h('strong', '', shorten(title, 200)),
    lines.map((line) => line && h('div', '', line)),
  );
  if (!box.isConnected) document.body.append(box);
  box.hidden = false;
  const above = clientY + box.offsetHeight + 24 > innerHeight;
  box.style.left = `${clamp(clientX + 12, 4, innerWidth - box.offsetWidth - 8)}px`;
  box.style.top = `${above ? clientY - box.offsetHeight - 10 : clientY + 16}px`;
}

/**
 * Attributes that give an element a tip, for the pointer, the keyboard and screen readers.
 * @param {string[]} lines
 */
export function tip(...lines) {
  return {
    'aria-label': lines.filter(Boolean).join('; '),
    onpointermove: (/** @type {PointerEvent} */ event) => showTip(event, lines),
    onpointerleave: hideTip,
    onblur: hideTip,
    onfocus: (/** @type {FocusEvent} */ event) => {
      const { right, bottom } = /** @type {Element} */ (event.target).getBoundingClientRect();
      showTip({ clientX: right, clientY: bottom }, lines);
    },
  };
}

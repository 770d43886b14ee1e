// The value under the pointer, the keyboard or a finger.
import { fill, h } from '../lib/dom.js';
import { clamp, shorten } from '../lib/units.js';

const FINGER = 32; // Pixels: how far from a mark a tap may land.

const box = h('div', { class: 'tooltip', role: 'tooltip', hidden: true });

export function hideTip() {
  box.hidden = true;
}

/**
 * A finger leaves as soon as it is lifted, which is when the tip can first be read.
 * @param {PointerEvent} event
 */
export const hideTipOnLeaving = (event) => event.pointerType !== 'touch' && hideTip();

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
  box.style.left = '0'; // Or the last place would narrow it.
  const above = clientY + box.offsetHeight + 24 > innerHeight;
  box.style.left = `${clamp(clientX + 12, 4, innerWidth - box.offsetWidth - 8)}px`;
  box.style.top = `${above ? clientY - box.offsetHeight - 10 : clientY + 16}px`;
}

/**
 * Attributes that give an element a tip, for the pointer, a finger, the keyboard and screen readers.
 * @param {string[]} lines
 */
export function tip(...lines) {
  return {
    'aria-label': lines.filter(Boolean).join('; '),
    'data-tip': JSON.stringify(lines),
    onpointermove: (/** @type {PointerEvent} */ event) => showTip(event, lines),
    onpointerleave: hideTipOnLeaving,
    onblur: hideTip,
    onfocus: (/** @type {FocusEvent} */ event) => {
      const { right, bottom } = /** @type {Element} */ (event.target).getBoundingClientRect();
      showTip({ clientX: right, clientY: bottom }, lines);
    },
  };
}

/**
 * A finger is wider than most marks, so it gets the tip of the nearest.
 * @param {PointerEvent} event
 */
function tellNearest(event) {
  const { clientX: x, clientY: y } = event;
  const chart = /** @type {Element} */ (event.target).closest('.plot, .stacks, td.chart');
  let [best, least] = ['', FINGER];
  for (const mark of chart?.querySelectorAll('[data-tip]') ?? []) {
    const { left, right, top, bottom } = mark.getBoundingClientRect();
    const distance = Math.hypot(x - clamp(x, left, right), y - clamp(y, top, bottom));
    if (distance <= least) [best, least] = [mark.getAttribute('data-tip') ?? '', distance];
  }
  // After the click, which may move the focus and so hide it.
  if (best) setTimeout(() => showTip(event, JSON.parse(best)));
}

/** A tap shows a tip until the next touch. */
export function followTouches() {
  addEventListener('scroll', hideTip);
  addEventListener('pointerdown', (event) => event.pointerType === 'touch' && hideTip());
  addEventListener('pointerup', (event) => event.pointerType === 'touch' && tellNearest(event));
}

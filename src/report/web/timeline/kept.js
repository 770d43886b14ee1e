// What the address holds of a timeline, besides its search.
import { ROW, setRange } from './scene.js';

/**
 * @param {Page} page
 * @param {import('./stage.js').Stage} stage
 */
export function keepStage(page, stage) {
  const { scene, element } = stage;
  const { tracks, index } = scene.timeline;
  const numbersIn = (/** @type {string} */ text) => text.match(/\d+/g)?.map(Number) ?? [];

  page.keep('ns', {
    get: () => (scene.to - scene.from < index.span ? [scene.from, scene.to].map(Math.round).join('-') : ''),
    set(value) {
      const [from = 0, to = Infinity] = numbersIn(value).filter(Number.isFinite);
      setRange(scene, from, to - from);
      stage.redraw();
    },
  });
  page.keep('folded', {
    get: () => [...scene.folded].join('.'),
    set(value) {
      scene.folded = new Set(value.split('.').filter(Boolean));
      stage.measure(true);
      stage.redraw();
    },
  });
  page.keep('row', {
    minor: true,
    get: () => String(Math.round(element.scrollTop / ROW) || ''),
    set(value) {
      stage.measure();
      element.scrollTop = Number(value) * ROW;
    },
  });
  page.keep('slice', {
    get: () =>
      scene.selected ? [scene.selected.track, scene.selected.depth, scene.selected.at].join('.') : '',
    set(value) {
      const [track, depth, at] = numbersIn(value);
      stage.select(at < tracks[track]?.rows[depth]?.start.length ? { track, depth, at } : null);
    },
  });
}

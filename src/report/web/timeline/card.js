// A timeline with its search, its buttons and its panel of details.
import { keptCheck } from '../lib/address.js';
import { button, fill, h } from '../lib/dom.js';
import { showCount } from '../lib/units.js';
import { card } from '../parts/card.js';
import { argsReader, isDrawn, loadTimeline } from './decode.js';
import { describeReduction, describeSlice } from './describe.js';
import { Finder } from './finder.js';
import { keepStage } from './kept.js';
import { rowOf } from './scene.js';
import { Stage } from './stage.js';

function hint() {
  /** @type {[string, string][]} */
  const keys = [
    ['Wheel, W, S', 'zoom'],
    ['Drag, A, D', 'pan'],
    ['Click, arrows', 'select'],
    ['F', 'zoom to the selection'],
    ['0', 'show all'],
    ['/', 'search'],
    ['Esc', 'clear'],
  ];
  return [
    h(
      'p',
      'hint keys',
      keys.map(([key, action]) => h('span', '', h('kbd', '', key), action)),
    ),
    h('p', 'hint touch', 'Pinch to zoom, drag to pan, and tap a slice for its details.'),
  ];
}

/**
 * @param {Page} page
 * @param {object} options
 * @param {string} options.title
 * @param {(site: Site) => number} options.fillOf
 * @param {(sites: Site[]) => Child} [options.key] What the fills mean.
 * @param {boolean} [options.tall] It has the view to itself, and so the keyboard too.
 */
export async function timelineCard(page, { title, fillOf, key, tall }) {
  const { section } = page;
  const timeline = await loadTimeline(section);
  const argsOf = argsReader(section);
  const details = h('div', { class: 'details', 'aria-live': 'polite' }, hint());
  const crowding = h('span', 'crowding');

  const stage = new Stage(timeline, Uint8Array.from(timeline.sites, fillOf), {
    async select(spot) {
      finder.tell();
      const args = spot ? await argsOf(rowOf(timeline, spot), spot.at) : [];
      if (spot !== scene.selected) return;
      const go = (/** @type {Spot} */ other) => {
        stage.goTo(other);
        stage.element.focus({ preventScroll: true });
      };
      fill(details, spot ? describeSlice(section, timeline, spot, args, go) : hint());
      details.classList.toggle('pinned', Boolean(spot));
      stage.showSelected(details);
    },
    clear: () => finder.text.set(''),
    painted(crowded) {
      const text = crowded ? `Zoom in or select a slice to see the ${showCount(crowded)} arrows.` : '';
      if (crowding.textContent !== text) crowding.textContent = text;
    },
  });
  const { scene } = stage;

  const finder = new Finder(stage);
  page.on('longest', (name) => {
    finder.text.set(`"${name}"`);
    finder.goToLongest((track) => !isDrawn(track));
  });

  document.addEventListener('keydown', (event) => {
    const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    const ours = tall || stage.element.matches(':hover, :focus');
    if (typing || !ours || !stage.element.clientWidth || event.defaultPrevented) return;
    if (event.key === '/') {
      event.preventDefault();
      finder.input.select();
    } else if (!event.key.startsWith('Arrow')) {
      stage.key(event);
    }
  });

  const arrows = h('input', { type: 'checkbox', checked: true });
  arrows.addEventListener('change', () => {
    scene.arrows = arrows.checked;
    stage.redraw();
  });
  page.keep('find', finder.text);
  page.keep('arrows', keptCheck(arrows));
  keepStage(page, stage);

  const tools = [
    finder.tools,
    h(
      'div',
      'group',
      button('−', () => stage.zoom(2), { 'aria-label': 'Zoom out' }),
      button('+', () => stage.zoom(0.5), { 'aria-label': 'Zoom in' }),
      button('All', () => stage.fit(), { 'aria-label': 'Show all' }),
    ),
    timeline.index.flows > 0 && h('label', 'toggle', arrows, 'Arrows'),
  ];
  return card(
    { title, about: key?.(timeline.sites), tools, classes: `timeline${tall ? ' tall' : ''}` },
    describeReduction(section, timeline.index),
    h('div', 'stage-box', stage.element, crowding),
    details,
  );
}

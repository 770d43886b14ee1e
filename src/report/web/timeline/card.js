// A timeline with its search, its buttons and its panel of details.
import { button, fill, h } from '../lib/dom.js';
import { counted, showCount } from '../lib/units.js';
import { card } from '../parts/card.js';
import { argsReader, loadTimeline } from './decode.js';
import { describeReduction, describeSlice } from './describe.js';
import { rowOf } from './scene.js';
import { findAll, longestMatch, nextMatch } from './search.js';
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
  const search = h('input', { type: 'search', placeholder: 'Search', 'aria-label': 'Search the timeline' });
  const found = h('span', { class: 'found', role: 'status' });
  const crowding = h('span', 'crowding');

  const stage = new Stage(timeline, Uint8Array.from(timeline.sites, fillOf), {
    async select(spot) {
      const args = spot ? await argsOf(rowOf(timeline, spot), spot.at) : [];
      if (spot !== scene.selected) return;
      const go = (/** @type {Spot} */ other) => {
        stage.goTo(other);
        stage.element.focus({ preventScroll: true });
      };
      fill(details, spot ? describeSlice(section, timeline, spot, args, go) : hint());
    },
    painted(crowded) {
      const text = crowded ? `Zoom in or select a slice to see the ${showCount(crowded)} arrows.` : '';
      if (crowding.textContent !== text) crowding.textContent = text;
    },
  });
  const { scene } = stage;

  /** @param {((site: Site) => boolean) | null} passes */
  const find = (passes) => {
    const result = passes && findAll(timeline, passes);
    scene.matches = result?.matches ?? null;
    fill(found, result && counted(result.count, 'slice'));
    steps.forEach((step) => (step.disabled = !result?.count));
    stage.redraw();
  };
  /** @param {1 | -1} direction */
  const jump = (direction) =>
    scene.matches && stage.goTo(nextMatch(timeline, scene.matches, scene.selected, direction));
  const steps = [
    button('‹', () => jump(-1), { 'aria-label': 'Previous match', disabled: true }),
    button('›', () => jump(1), { 'aria-label': 'Next match', disabled: true }),
  ];
  search.addEventListener('input', () => {
    const wanted = search.value.toLowerCase();
    find(wanted ? (site) => site.name.toLowerCase().includes(wanted) : null);
  });
  search.addEventListener('keydown', (event) => {
    if (event.key === 'Enter') jump(event.shiftKey ? -1 : 1);
    if (event.key === 'Escape') stage.element.focus();
  });
  page.on('longest', (name) => {
    search.value = name;
    find((site) => site.name === name);
    stage.fit();
    stage.goTo(scene.matches && longestMatch(timeline, scene.matches));
  });

  document.addEventListener('keydown', (event) => {
    const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    const ours = tall || stage.element.matches(':hover, :focus');
    if (typing || !ours || !stage.element.clientWidth || event.defaultPrevented) return;
    if (event.key === '/') {
      event.preventDefault();
      search.select();
    } else if (!event.key.startsWith('Arrow')) {
      stage.key(event);
    }
  });

  const arrows = h('input', { type: 'checkbox', checked: true });
  arrows.addEventListener('change', () => {
    scene.arrows = arrows.checked;
    stage.redraw();
  });
  const tools = [
    found,
    h('div', 'group', search, steps),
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

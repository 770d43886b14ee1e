// A region's ticks by workgroup and lane.
import { largest, smallest } from '../lib/data.js';
import { h, sized, svg } from '../lib/dom.js';
import { clamp, counted, showCount } from '../lib/units.js';
import { hideTip, showTip, tip } from '../parts/tooltip.js';
import { plot } from './plot.js';

/** @param {Row} cell */
function describe({ first_workgroup: first, last_workgroup: last, lane, slowest, slowest_ticks: ticks }) {
  const band = `workgroup ${slowest ?? first}, the slowest of ${first} to ${last}`;
  const groups = first === last ? `workgroup ${first}` : band;
  return [counted(ticks, 'tick'), lane === null ? groups : `${groups}, lane ${lane}`];
}

/**
 * Lets the arrow keys go from cell to cell, each of which then tells its value.
 * @param {SVGElement} group
 * @param {Row[]} cells
 */
function walk(group, cells) {
  const bands = [...new Set(cells.map((cell) => cell.first_workgroup))];
  let at = 0;
  const tell = () => {
    group.querySelector('.current')?.classList.remove('current');
    group.children[at].classList.add('current');
    const { right, bottom } = group.children[at].getBoundingClientRect();
    group.setAttribute('aria-label', describe(cells[at]).join('; '));
    showTip({ clientX: right, clientY: bottom }, describe(cells[at]));
  };
  /** @type {Record<string, number[]>} */
  const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
  group.addEventListener('keydown', (event) => {
    if (!steps[event.key]) return;
    event.preventDefault();
    const [across, up] = steps[event.key];
    const band = bands[clamp(bands.indexOf(cells[at].first_workgroup) + across, 0, bands.length - 1)];
    const lane = (cells[at].lane ?? 0) + up;
    const next = cells.findIndex((cell) => cell.first_workgroup === band && (cell.lane ?? 0) === lane);
    at = next < 0 ? at : next;
    tell();
  });
  group.addEventListener('focus', () => group.matches(':focus-visible') && tell());
  group.addEventListener('blur', hideTip);
}

/** @param {Row[]} cells */
export function heatMap(cells) {
  const known = cells.filter((cell) => cell.slowest_ticks !== null);
  if (!known.length) return null;
  const most = largest(known.map((cell) => cell.slowest_ticks)) || 1;
  const first = smallest(
    known.map((cell) => cell.first_workgroup),
    Infinity,
  );
  const last = largest(known.map((cell) => cell.last_workgroup));
  const lanes = largest(known.map((cell) => cell.lane ?? 0)) + 1;
  const hasLanes = known[0].lane !== null;

  const chart = sized('heat', (width) => {
    const frame = {
      width,
      height: hasLanes ? clamp(lanes * 7, 130, 260) + 48 : 118,
      label: 'Ticks by workgroup and lane',
      x: { low: first - 0.5, high: last + 0.5, whole: true, title: 'workgroup', show: showCount },
      y: hasLanes
        ? { low: -0.5, high: lanes - 0.5, whole: true, title: 'lane', show: showCount }
        : { low: -0.5, high: 0.5, at: [], title: 'all lanes', show: showCount },
    };
    return plot(frame, (x, y) => {
      const box = (/** @type {Row} */ cell) => {
        const [left, right] = [cell.first_workgroup - 0.5, cell.last_workgroup + 0.5].map(x);
        const [bottom, top] = [(cell.lane ?? 0) - 0.5, (cell.lane ?? 0) + 0.5].map(y);
        const percent = (cell.slowest_ticks / most) * 100;
        const fill = `color-mix(in oklab, var(--heat-high) ${percent}%, var(--heat-low))`;
        return svg('rect', {
          x: left,
          y: top,
          width: right - left,
          height: bottom - top,
          style: { fill },
          ...tip(...describe(cell)),
        });
      };
      const role = { role: 'application', 'aria-label': 'Heat map; the arrow keys move' };
      const group = svg('g', { class: 'cells', tabindex: 0, ...role }, known.map(box));
      walk(group, known);
      return group;
    });
  });
  return [chart, h('div', 'heat-key', '0', h('i'), counted(most, 'tick'))];
}

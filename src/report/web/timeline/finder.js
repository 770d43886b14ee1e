// The timeline's search box, with its count and its buttons.
import { keptText } from '../lib/address.js';
import { button, fill, h } from '../lib/dom.js';
import { counted, showCount, showNs } from '../lib/units.js';
import { rowOf } from './scene.js';
import { BY_THREAD, findAll, longestMatch, nextMatch, numberOf } from './search.js';

export class Finder {
  /** @param {import('./stage.js').Stage} stage */
  constructor(stage) {
    this.stage = stage;
    this.input = h('input', {
      type: 'search',
      placeholder: 'Slice or thread',
      'aria-label': 'Search the timeline',
      oninput: () => this.find(),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.key(event),
    });
    this.text = keptText(this.input);
    this.status = h('span', { class: 'found', role: 'status' });
    this.buttons = [
      button('‹', () => this.step(-1), { 'aria-label': 'Previous match', disabled: true }),
      button('›', () => this.step(1), { 'aria-label': 'Next match', disabled: true }),
      button('Longest', () => this.goToLongest(), { title: 'The longest match', disabled: true }),
    ];
    this.tools = [this.status, h('div', 'group', this.input, this.buttons)];
  }

  find() {
    const { stage } = this;
    const found = this.input.value ? findAll(stage.scene.timeline, this.input.value) : null;
    stage.scene.found = found;
    for (const each of this.buttons) each.disabled = !found?.count;
    if (found?.byThread) stage.showRow(found.tracks.indexOf(true), 0);
    this.tell();
    stage.redraw();
  }

  /** After a change of search or selection. */
  tell() {
    const { timeline, found, selected } = this.stage.scene;
    if (!found) return fill(this.status);
    const number = selected && numberOf(timeline, found.matches, selected);
    const threads = counted(found.threads, 'thread');
    const toThreads = () => this.text.set(BY_THREAD + this.input.value);
    return fill(
      this.status,
      number ? `${showCount(number)} of ${showCount(found.count)}` : counted(found.count, 'match'),
      found.byThread
        ? ` on ${threads}`
        : found.threads > 0 && ['; ', button(threads, toThreads, { class: 'link' })],
    );
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    if (event.key === 'Enter') this.step(event.shiftKey ? -1 : 1);
    if (event.key !== 'Escape') return;
    event.preventDefault();
    this.text.set('');
    this.stage.element.focus({ preventScroll: true });
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const { timeline, found, selected } = this.stage.scene;
    if (found?.count) this.stage.goTo(nextMatch(timeline, found.matches, selected, direction));
  }

  /** @param {(track: Track) => boolean} among */
  goToLongest(among = (track) => track.kind !== 'path') {
    const { timeline, found } = this.stage.scene;
    const spot = found && longestMatch(timeline, found.matches, among);
    if (!spot) return;
    this.stage.fit();
    this.stage.goTo(spot);
    const { start, end, count } = rowOf(timeline, spot);
    const { grain, longestFrom } = timeline.index;
    const sureFrom = found.byThread ? grain : longestFrom;
    if ((count?.[spot.at] ?? 1) > 1 || end[spot.at] - start[spot.at] < sureFrom)
      this.status.append(`; a longer one may be merged, but none reaches ${showNs(sureFrom)}`);
  }
}

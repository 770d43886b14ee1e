// The canvas, and what the pointer, the wheel and the keys do to it.
import { h } from '../lib/dom.js';
import { onThemeChange } from '../lib/theme.js';
import { clamp, showTime } from '../lib/units.js';
import { hideTip, hideTipOnLeaving, showTip } from '../parts/tooltip.js';
import { describePoint } from './describe.js';
import { Painter } from './paint.js';
import {
  AXIS,
  ROW,
  bandAt,
  layOut,
  nearest,
  neighbour,
  pixelsPerNs,
  rowOf,
  setRange,
  spotAt,
  timeAt,
  yOf,
  zoomAround,
} from './scene.js';

const KEY_ZOOM = 1.4;
const KEY_PAN = 0.12;
const DRAG_FROM = 4;
const DOUBLE_CLICK_MS = 500;
const MARGIN = 8;

export class Stage {
  /**
   * @param {Timeline} timeline
   * @param {Uint8Array} colours
   * @param {object} listener
   * @param {(spot: Spot | null) => void} listener.select
   * @param {() => void} listener.clear Escape was pressed.
   * @param {(crowded: number) => void} listener.painted
   */
  constructor(timeline, colours, listener) {
    /** @type {Scene} */
    this.scene = {
      timeline,
      colours,
      from: 0,
      to: 1,
      scroll: 0,
      width: 0,
      height: 0,
      gutter: 0,
      bands: [],
      bandOf: [],
      folded: new Set(),
      selected: null,
      found: null,
      arrows: true,
    };
    setRange(this.scene, 0, Infinity);
    this.listener = listener;
    this.canvas = h('canvas');
    this.painter = new Painter(this.canvas);
    // The canvas sticks in view while the browser scrolls a box as tall as all the tracks.
    this.extent = h('div', 'extent', this.canvas);
    const role = { role: 'application', 'aria-roledescription': 'timeline', 'aria-label': 'Timeline' };
    this.element = h('div', { class: 'stage', tabindex: 0, ...role }, this.extent);
    /** @type {Map<number, {x: number, y: number}>} */
    this.pointers = new Map();
    /** @type {number | null} Where the mouse is, if it is over the slices. */
    this.mouseX = null;
    this.dragged = 0;
    this.lastClick = { x: 0, y: 0, time: -Infinity };
    this.pending = false;
    this.listen();
  }

  listen() {
    const { canvas, element } = this;
    new ResizeObserver(() => this.redraw()).observe(element);
    onThemeChange(() => {
      this.painter.readTheme();
      this.redraw();
    });
    element.addEventListener('scroll', () => this.redraw());
    element.addEventListener('keydown', (event) => this.key(event));
    canvas.addEventListener('wheel', (event) => this.wheel(event), { passive: false });
    canvas.addEventListener('pointerdown', (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      this.dragged = this.pointers.size ? Infinity : 0;
      this.pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    });
    canvas.addEventListener('pointermove', (event) => this.move(event));
    canvas.addEventListener('pointerup', (event) => {
      if (this.pointers.delete(event.pointerId) && this.dragged < DRAG_FROM) this.click(event);
    });
    canvas.addEventListener('pointercancel', (event) => this.pointers.delete(event.pointerId));
    canvas.addEventListener('pointerleave', (event) => {
      this.mouseX = null;
      hideTipOnLeaving(event);
    });
    canvas.addEventListener('dblclick', () => this.frameSelected());
  }

  /** Take in the element's size. False while it is hidden. */
  measure(changed = false) {
    const { scene, element } = this;
    if (!element.clientWidth) return false;
    if (changed || scene.width !== element.clientWidth) {
      scene.width = element.clientWidth;
      this.extent.style.height = `${AXIS + layOut(scene)}px`;
    }
    scene.height = element.clientHeight;
    scene.scroll = Math.round(element.scrollTop);
    this.canvas.style.height = `${scene.height}px`;
    return true;
  }

  redraw() {
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      if (!this.measure()) return;
      const { from, to } = this.scene;
      Object.assign(this.element.dataset, { from, to });
      const [first, last] = [from, to].map((time) => showTime(time, (to - from) / 100));
      this.element.setAttribute('aria-label', `Timeline, from ${first} to ${last}`);
      this.listener.painted(this.painter.paint(this.scene));
    });
  }

  /** @param {number} factor Around the mouse, or else the selected slice, or else the middle. */
  zoom(factor) {
    const { scene } = this;
    const row = scene.selected && rowOf(scene.timeline, scene.selected);
    const at = scene.selected?.at ?? 0;
    const chosen = row ? (row.start[at] + row.end[at]) / 2 : NaN;
    const middle = chosen > scene.from && chosen < scene.to ? chosen : (scene.from + scene.to) / 2;
    zoomAround(scene, factor, this.mouseX === null ? middle : timeAt(scene, this.mouseX));
    hideTip();
    this.redraw();
  }

  /** @param {number} ns */
  pan(ns) {
    setRange(this.scene, this.scene.from + ns, this.scene.to - this.scene.from);
    hideTip();
    this.redraw();
  }

  fit() {
    setRange(this.scene, 0, Infinity);
    this.redraw();
  }

  frameSelected() {
    const { scene } = this;
    if (!scene.selected) return;
    const { start, end } = rowOf(scene.timeline, scene.selected);
    const { at } = scene.selected;
    const span = (end[at] - start[at]) * 1.5 || (scene.to - scene.from) / 10;
    setRange(scene, 0, span);
    this.pan((start[at] + end[at] - scene.to) / 2);
  }

  /** @param {Spot | null} spot */
  select(spot) {
    this.scene.selected = spot;
    this.listener.select(spot);
    this.redraw();
  }

  /**
   * Select a slice, and bring it into view.
   * @param {Spot | null} spot
   * @param {boolean} enlarge If it is too thin to see.
   */
  goTo(spot, enlarge = true) {
    const { scene } = this;
    this.select(spot);
    if (!spot) return;
    const track = scene.timeline.tracks[spot.track];
    const unfolded = [
      scene.folded.delete(`process ${track.process}`),
      spot.depth > 0 && scene.folded.delete(`track ${spot.track}`),
    ];
    this.measure(unfolded.includes(true));
    const { start, end } = track.rows[spot.depth];
    const length = end[spot.at] - start[spot.at];
    if (enlarge && length && length * pixelsPerNs(scene) < 8) setRange(scene, scene.from, length * 12);
    if (end[spot.at] <= scene.from || start[spot.at] >= scene.to || enlarge) {
      this.pan(start[spot.at] + length / 2 - (scene.from + scene.to) / 2);
    }
  }

  /**
   * Scroll the tracks to a row, unless it is in view. Returns its top on the canvas.
   * @param {number} track
   * @param {number} depth
   */
  showRow(track, depth) {
    const { scene, element } = this;
    const band = this.measure() && scene.bandOf[track];
    if (!band) return null;
    const y = yOf(scene, band, depth);
    if (y < AXIS || y + ROW > scene.height) element.scrollTop += y - (AXIS + scene.height - ROW) / 2;
    this.measure();
    return yOf(scene, band, depth);
  }

  /**
   * Scroll the tracks and the page, so that the selected slice is in sight.
   * @param {HTMLElement} details They have just taken room from the tracks, or lie over them.
   */
  showSelected(details) {
    const { selected } = this.scene;
    const y = selected && this.showRow(selected.track, selected.depth);
    if (y === null) return;
    const top = this.element.getBoundingClientRect().top + y;
    const lowest = innerHeight - details.offsetHeight - ROW - MARGIN;
    const highest = (document.querySelector('.banner')?.getBoundingClientRect().bottom ?? 0) + MARGIN;
    scrollBy(0, top - clamp(top, highest, lowest));
  }

  /** @param {WheelEvent} event */
  wheel(event) {
    const { scene } = this;
    // Over the names, or with Alt, it scrolls the tracks.
    if (event.offsetX < scene.gutter) return;
    event.preventDefault();
    const unit = event.deltaMode ? 30 : 1;
    if (event.altKey) {
      this.element.scrollTop += event.deltaY * unit;
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.pan(((event.deltaX || event.deltaY) * unit) / pixelsPerNs(scene));
    } else {
      this.mouseX = event.offsetX;
      // A pinch on a touchpad comes as small steps with Ctrl.
      const gain = event.ctrlKey && Math.abs(event.deltaY) < 50 ? 0.01 : 0.003;
      this.zoom(Math.exp(event.deltaY * unit * gain));
    }
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { scene } = this;
    const now = { x: event.offsetX, y: event.offsetY };
    const before = this.pointers.get(event.pointerId);
    this.mouseX = event.pointerType === 'mouse' && now.x >= scene.gutter ? now.x : null;
    if (!before) {
      const lines = describePoint(scene, now.x, now.y);
      if (lines.length) showTip(event, lines);
      else hideTip();
      return;
    }
    this.dragged += Math.hypot(now.x - before.x, now.y - before.y);
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.pointers.set(event.pointerId, now);
    if (other) {
      const apart = (/** @type {{x: number}} */ { x }) => Math.max(Math.abs(x - other.x), 20);
      zoomAround(scene, apart(before) / apart(now), timeAt(scene, other.x));
      this.redraw();
    } else if (this.dragged >= DRAG_FROM) {
      if (event.pointerType === 'mouse') this.element.scrollTop += before.y - now.y;
      this.pan((before.x - now.x) / pixelsPerNs(scene));
    }
  }

  /** @param {PointerEvent} event */
  click(event) {
    const { offsetX: x, offsetY: y, clientX, clientY, timeStamp } = event;
    const { scene, lastClick: last } = this;
    const band = bandAt(scene, y);
    const onName = band && (scene.gutter ? x < scene.gutter : y - AXIS + scene.scroll < band.body);
    if (band && (band.kind === 'process' || onName)) {
      const key = `${band.kind} ${band.number}`;
      if (!scene.folded.delete(key)) scene.folded.add(key);
      this.measure(true);
      this.redraw();
      return;
    }
    // The first click of two may have scrolled another slice under the pointer.
    const isNear = Math.hypot(clientX - last.x, clientY - last.y) < DRAG_FROM;
    if (isNear && timeStamp - last.time < DOUBLE_CLICK_MS) return;
    this.lastClick = { x: clientX, y: clientY, time: timeStamp };
    this.select(spotAt(scene, x, y));
    const lines = event.pointerType === 'touch' && !scene.selected ? describePoint(scene, x, y) : [];
    if (lines.length) showTip(event, lines);
  }

  /**
   * @param {number} along
   * @param {number} rows
   */
  step(along, rows) {
    const { scene } = this;
    if (scene.selected) {
      this.goTo(neighbour(scene, scene.selected, along, rows), false);
      return;
    }
    const { tracks } = scene.timeline;
    const band = scene.bands.find(
      ({ kind, number }) => kind === 'track' && tracks[number].rows[0].start.length,
    );
    if (!band) return;
    const { at } = nearest(tracks[band.number].rows[0], (scene.from + scene.to) / 2);
    this.goTo({ track: band.number, depth: 0, at }, false);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const span = this.scene.to - this.scene.from;
    /** @type {Record<string, () => void>} */
    const actions = {
      KeyW: () => this.zoom(1 / KEY_ZOOM),
      KeyS: () => this.zoom(KEY_ZOOM),
      KeyA: () => this.pan(-span * KEY_PAN),
      KeyD: () => this.pan(span * KEY_PAN),
      f: () => this.frameSelected(),
      0: () => this.fit(),
      Escape: () => {
        this.select(null);
        this.listener.clear();
      },
      ArrowLeft: () => this.step(-1, 0),
      ArrowRight: () => this.step(1, 0),
      ArrowUp: () => this.step(0, -1),
      ArrowDown: () => this.step(0, 1),
    };
    // WASD go by their place on the keyboard, whatever its layout.
    const action = actions[event.code] ?? actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

// Unpacks a timeline. src/report/pack.h has the layout.
import { loadBytes, loadText } from '../lib/data.js';

export const MERGED = 1;
export const UNFINISHED = 2;
export const HAS_ARGS = 4;
export const MIXED = 8;
export const SITE_SHIFT = 4;
/** The row of the critical path's track that has its threads. The one above has their functions. */
export const PATH_THREADS = 1;

class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
    this.at = 0;
    this.argsLines = 0;
  }

  number() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    // Not by shifts, which have only 32 bits.
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  signed() {
    const odd = this.bytes[this.at] & 1;
    const value = this.number();
    return odd ? -(value + 1) / 2 : value / 2;
  }

  double() {
    this.at += 8;
    return this.view.getFloat64(this.at - 8, true);
  }

  /**
   * @param {number} length
   * @returns {Slices}
   */
  slices(length) {
    const tag = new Uint32Array(length);
    const start = new Float64Array(length);
    const end = new Float64Array(length);
    const firstArgs = this.argsLines;
    let flags = 0;
    for (let i = 0; i < length; i++) {
      flags |= tag[i] = this.number();
      if (tag[i] & HAS_ARGS) this.argsLines++;
    }
    for (let i = 0; i < length; i++) start[i] = this.signed();
    let last = 0;
    let inOrder = true;
    for (let i = 0; i < length; i++) {
      start[i] += last;
      end[i] = start[i] + this.number();
      if (end[i] < last) inOrder = false;
      last = end[i];
    }
    const reach = inOrder ? end : end.slice();
    for (let i = 1; !inOrder && i < length; i++) reach[i] = Math.max(reach[i], reach[i - 1]);
    const count = flags & MERGED ? new Float64Array(length) : null;
    for (let i = 0; count && i < length; i++) count[i] = tag[i] & MERGED ? this.number() : 1;
    return { start, end, reach, tag, count, firstArgs };
  }

  /**
   * @param {TimelineIndex['counters'][0]} about
   * @param {boolean} merged
   * @returns {Counter}
   */
  counter({ name, process, samples }, merged) {
    const time = new Float64Array(samples);
    const value = new Float64Array(samples);
    const min = merged ? new Float64Array(samples) : value;
    const max = merged ? new Float64Array(samples) : value;
    let least = 0;
    let most = 0;
    for (let i = 0; i < samples; i++) {
      time[i] = (i ? time[i - 1] : 0) + this.number();
      value[i] = this.double();
      if (merged) {
        min[i] = this.double();
        max[i] = this.double();
      }
      least = Math.min(least, min[i]);
      most = Math.max(most, max[i]);
    }
    return { label: name, process, time, value, min, max, least, most };
  }

  /**
   * @param {number} count
   * @returns {Flows}
   */
  flows(count) {
    const track = new Uint32Array(2 * count);
    const depth = new Uint32Array(2 * count);
    const time = new Float64Array(2 * count);
    for (let i = 0; i < 2 * count; i++) {
      track[i] = this.number();
      depth[i] = this.number();
      time[i] = (i ? time[i - 1] : 0) + this.signed();
    }
    return { track, depth, time };
  }
}

/**
 * A thread's or a process's name, with its id unless the name has that.
 * @param {{name: string, id: string}} owner
 * @param {string} noun
 */
export function labelOf({ name, id }, noun) {
  if (!name) return /^-?\d+$/.test(id) ? `${noun} ${id}` : id;
  // An MPI job's ids are made up, and its names say more.
  return name.split(/[\s(),]+/).includes(id) || /^rank \d/.test(name)
    ? name.trim()
    : `${name.trim()} (${id})`;
}

/**
 * Whether it shows a profile, and no zones.
 * @param {{kind: Track['kind']}} track
 */
export const isDrawn = ({ kind }) => kind === 'state' || kind === 'samples' || kind === 'path';

/**
 * @param {Section} section
 * @returns {Promise<Timeline>}
 */
export async function loadTimeline(section) {
  const [text, bytes] = await Promise.all([loadText(`${section.id}/index`), loadBytes(`${section.id}/rows`)]);
  /** @type {TimelineIndex} */
  const index = JSON.parse(text);
  const reader = new Reader(bytes);
  const tracks = index.tracks.map((track) => {
    const rows = track.rows.map((length) => reader.slices(length));
    const hasMarks = track.rows[track.rows.length - 1] > 0;
    if (!hasMarks) rows.pop();
    const owner =
      track.kind === 'async' ? 'async' : (track.kind === 'queue' && track.name) || labelOf(track, 'thread');
    const { process, thread, kind } = track;
    if (kind === 'path')
      return { label: 'critical path', names: [], process: -1, thread, kind, rows, hasMarks };
    const names =
      index.processes.length > 1 ? [owner, labelOf(index.processes[process], 'process')] : [owner];
    return {
      label: isDrawn(track) ? `${kind}: ${owner}` : owner,
      names,
      process,
      thread,
      kind,
      rows,
      hasMarks,
    };
  });
  const onPath = new Map(index.tracks.map((track, number) => [track.pathSite, number]));
  const counters = index.counters.map((counter) => reader.counter(counter, index.sampleGrain > 0));
  const sites = index.sites.map(([name, category, file, line]) => ({ name, category, file, line }));
  return { index, sites, tracks, onPath, counters, flows: reader.flows(index.flows) };
}

/**
 * Gives slices' args, as names and values in turn. They are unpacked when the first is asked for.
 * @param {Section} section
 */
export function argsReader(section) {
  /** @type {Promise<string[]> | undefined} */
  let lines;
  /**
   * @param {Slices} row
   * @param {number} at
   * @returns {Promise<string[]>}
   */
  return async ({ tag, firstArgs }, at) => {
    if (!(tag[at] & HAS_ARGS)) return [];
    lines ??= loadText(`${section.id}/args`).then((text) => text.split('\n'));
    let line = firstArgs;
    for (let i = 0; i < at; i++) if (tag[i] & HAS_ARGS) line++;
    return JSON.parse((await lines)[line]);
  };
}

// Finds slices by their names, or by their threads' names.
import { PATH_THREADS, SITE_SHIFT } from './decode.js';
import { firstFrom } from './scene.js';

export const BY_THREAD = 'thread:';

/**
 * A part of a name in either case; or, within quotes, all of it.
 * @param {string} query
 * @returns {(name: string) => boolean}
 */
function matcher(query) {
  const whole = /^"(.+)"$/s.exec(query)?.[1];
  const part = query.toLowerCase();
  return (name) => name === whole || name.toLowerCase().includes(part);
}

/**
 * @param {Timeline} timeline
 * @param {(track: number, tag: number) => number | boolean} passes
 */
function gather(timeline, passes) {
  let count = 0;
  const matches = timeline.tracks.map((track, number) =>
    track.rows.map(({ tag }, depth) => {
      const places = new Uint32Array(track.kind === 'path' && depth === PATH_THREADS ? 0 : tag.length);
      let found = 0;
      for (let i = 0; i < places.length; i++) if (passes(number, tag[i])) places[found++] = i;
      count += found;
      return places.slice(0, found);
    }),
  );
  return { matches, count };
}

/**
 * The slices of that name. If there are none, or the query starts with BY_THREAD, those on the threads of
 * that name.
 * @param {Timeline} timeline
 * @param {string} query
 * @returns {Found}
 */
export function findAll(timeline, query) {
  const forced = query.startsWith(BY_THREAD);
  const passes = matcher(forced ? query.slice(BY_THREAD.length).trim() : query);
  const tracks = timeline.tracks.map((track) => track.rows.length > 0 && track.names.some(passes));
  const threads = new Set(timeline.tracks.filter((_, i) => tracks[i]).map((track) => track.thread)).size;
  const wanted = Uint8Array.from(timeline.sites, (site) => Number(!forced && passes(site.name)));
  const named = gather(timeline, (_, tag) => wanted[tag >>> SITE_SHIFT]);
  const byThread = !named.count && threads > 0;
  return { ...(byThread ? gather(timeline, (track) => tracks[track]) : named), tracks, threads, byThread };
}

/**
 * How many of a row's matches come before a slice. Those that start together come in the order of their rows.
 * @param {Timeline} timeline
 * @param {Uint32Array[][]} matches
 * @param {Spot} spot
 * @param {number} track
 * @param {number} depth
 */
function countBefore(timeline, matches, spot, track, depth) {
  const time = timeline.tracks[spot.track].rows[spot.depth].start[spot.at];
  const side = track - spot.track || depth - spot.depth;
  const { start } = timeline.tracks[track].rows[depth];
  return firstFrom(matches[track][depth], side ? firstFrom(start, time + Number(side < 0) / 2) : spot.at);
}

/**
 * Its number among the matches in order of start, from 1; or 0 if it is none.
 * @param {Timeline} timeline
 * @param {Uint32Array[][]} matches
 * @param {Spot} spot
 */
export function numberOf(timeline, matches, spot) {
  const own = matches[spot.track][spot.depth];
  if (own[firstFrom(own, spot.at)] !== spot.at) return 0;
  return matches
    .flatMap((rows, track) => rows.map((_, depth) => countBefore(timeline, matches, spot, track, depth)))
    .reduce((a, b) => a + b, 1);
}

/**
 * The match that comes after a slice, or before it, in order of start; it wraps around.
 * @param {Timeline} timeline
 * @param {Uint32Array[][]} matches
 * @param {Spot | null} from
 * @param {1 | -1} direction
 * @returns {Spot | null}
 */
export function nextMatch(timeline, matches, from, direction) {
  /** @type {Spot | null} */
  let best = null;
  let bestTime = direction * Infinity;
  matches.forEach((rows, track) =>
    rows.forEach((places, depth) => {
      const { start } = timeline.tracks[track].rows[depth];
      const atEnd = direction > 0 ? 0 : places.length;
      const before = from ? countBefore(timeline, matches, from, track, depth) : atEnd;
      const isItself = from?.track === track && from.depth === depth && places[before] === from.at;
      const at = places[direction > 0 ? before + Number(isItself) : before - 1];
      if (at === undefined || (direction > 0 ? start[at] >= bestTime : start[at] < bestTime)) return;
      best = { track, depth, at };
      bestTime = start[at];
    }),
  );
  return best ?? (from && nextMatch(timeline, matches, null, direction));
}

/**
 * Where slices are merged, the longest of each name is still there by itself.
 * @param {Timeline} timeline
 * @param {Uint32Array[][]} matches
 * @param {(track: Track) => boolean} among
 * @returns {Spot | null}
 */
export function longestMatch(timeline, matches, among) {
  /** @type {Spot | null} */
  let best = null;
  let longest = -1;
  matches.forEach((rows, track) =>
    rows.forEach((places, depth) => {
      const { start, end, count } = timeline.tracks[track].rows[depth];
      for (const at of among(timeline.tracks[track]) ? places : []) {
        // A block's length is no slice's, so it is only a last resort.
        const length = count && count[at] > 1 ? -0.5 : end[at] - start[at];
        if (length > longest) [best, longest] = [{ track, depth, at }, length];
      }
    }),
  );
  return best;
}

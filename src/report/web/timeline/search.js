// Finds slices by name.
import { SITE_SHIFT } from './decode.js';
import { firstFrom } from './scene.js';

/**
 * By track and depth, the places of the slices whose site passes; and how many that is.
 * @param {Timeline} timeline
 * @param {(site: Site) => boolean} passes
 */
export function findAll(timeline, passes) {
  const wanted = Uint8Array.from(timeline.sites, (site) => Number(passes(site)));
  let count = 0;
  const matches = timeline.tracks.map((track) =>
    track.rows.map(({ tag }) => {
      const places = new Uint32Array(tag.length);
      let found = 0;
      for (let i = 0; i < tag.length; i++) if (wanted[tag[i] >>> SITE_SHIFT]) places[found++] = i;
      count += found;
      return places.slice(0, found);
    }),
  );
  return { matches, count };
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
  const time = from ? timeline.tracks[from.track].rows[from.depth].start[from.at] : -direction * Infinity;
  /** @type {Spot | null} */
  let best = null;
  let bestTime = direction * Infinity;
  matches.forEach((rows, track) =>
    rows.forEach((places, depth) => {
      const { start } = timeline.tracks[track].rows[depth];
      // Slices that start together come in the order of their rows.
      const side = from ? track - from.track || depth - from.depth : 1;
      const split =
        from && !side ? from.at + Number(direction > 0) : firstFrom(start, time + Number(side < 0) / 2);
      const at = places[firstFrom(places, split) - Number(direction < 0)];
      if (at === undefined || (direction > 0 ? start[at] >= bestTime : start[at] < bestTime)) return;
      best = { track, depth, at };
      bestTime = start[at];
    }),
  );
  return best ?? (from && nextMatch(timeline, matches, null, direction));
}

/**
 * @param {Timeline} timeline
 * @param {Uint32Array[][]} matches
 * @returns {Spot | null}
 */
export function longestMatch(timeline, matches) {
  /** @type {Spot | null} */
  let best = null;
  let longest = -1;
  matches.forEach((rows, track) =>
    rows.forEach((places, depth) => {
      const { start, end, count } = timeline.tracks[track].rows[depth];
      for (const at of places) {
        // A block's length is no slice's, so it is only a last resort.
        const length = count && count[at] > 1 ? -0.5 : end[at] - start[at];
        if (length > longest) [best, longest] = [{ track, depth, at }, length];
      }
    }),
  );
  return best;
}

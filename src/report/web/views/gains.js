// A replay: what each fix would gain, what the run waited for, and what would lead after the first fix.
import { h } from '../lib/dom.js';
import { tableCard } from '../parts/table.js';
import { targetCards } from './causal.js';

/** @param {Page} page */
function render(page) {
  const { section, report } = page;
  const onTimeline = report.sections.some((each) => each.hasTimeline && each.kind === 'trace');
  const path = tableCard(page, 'path', {
    title: 'Critical path',
    about: [
      'The chain of work and waits that the end of the run waited for. ',
      onTimeline && h('a', { href: '#timeline' }, 'See it in the timeline'),
    ],
    first: 10,
  });
  const next = tableCard(page, 'next', {
    title: 'After the first fix',
    about: 'What each other fix would gain once that one is made.',
  });
  const runs = tableCard(page, 'runs', { about: 'The replay is of an idle machine.' });
  const { charts, table } = targetCards(page);
  return [
    section.notes.map((note) => h('p', 'note', note)),
    charts,
    path,
    h('div', 'beside', next, runs),
    table,
  ];
}

/** @returns {ViewPlan[]} */
export const gainsViews = () => [
  { id: 'gains', title: 'Gains', tables: ['targets', 'curves', 'path', 'next', 'runs'], render },
];

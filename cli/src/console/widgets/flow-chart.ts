// The graph of policies, repositories and copies, from left to right.
import { Graph as Layout, layout } from '@dagrejs/dagre';
import { linkHorizontal } from 'd3-shape';
import { html } from 'hono/html';
import { HardDrive } from 'lucide';
import type { Graph, Node } from '../reports/graph.ts';
import type { Visit } from '../request/visit.ts';
import { inspectAttributes } from './links.ts';
import { type Html, icon, TONE_ICONS } from './markup.ts';

const [WIDTH, HEIGHT] = [196, 58];
const MAX_LETTERS = 21;

const WORDS: Record<Node['kind'], string> = {
  SnapshotPolicy: 'Policy',
  Repository: 'Repository',
  ClusterRepository: 'Shared',
  RepositoryReplication: 'Mirroring',
  SnapshotReplication: 'Copying',
  Mirror: 'Mirror',
  Snapshot: 'Snapshot',
  SnapshotSchedule: 'Schedule',
  Restore: 'Restore',
  Maintenance: 'Maintenance',
};

function shortened(text: string, most = MAX_LETTERS): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

export function flowChart(visit: Visit, { nodes, edges }: Graph): Html {
  const graph = new Layout().setGraph({ rankdir: 'LR', nodesep: 14, ranksep: 52, marginx: 4, marginy: 4 });
  for (const { id } of nodes) graph.setNode(id, { width: WIDTH, height: HEIGHT });
  for (const { from, to } of edges) graph.setEdge(from, to, {});
  layout(graph);
  const { width, height } = graph.graph();

  const arrows = edges.map(({ from, to }) => {
    const [start, end] = [graph.node(from), graph.node(to)];
    const side = (Math.sign(end.x - start.x) * WIDTH) / 2;
    const path = linkHorizontal()({ source: [start.x + side, start.y], target: [end.x - side, end.y] });
    return html`<path class="edge" marker-end="url(#arrow)" d="${path}"/>`;
  });
  const boxes = nodes.map(({ id, kind, name, namespace, state }) => {
    const { x, y } = graph.node(id);
    const onward = edges.flatMap(({ from, to }) => (from === id ? to : []));
    const label = [id, state?.word, onward.length > 0 && `to ${onward.join(' and ')}`].filter(Boolean).join(', ');
    const box = html`<g class="node ${state?.tone ?? 'idle'}" transform="translate(${x - WIDTH / 2} ${y - HEIGHT / 2})">
      <rect width="${WIDTH}" height="${HEIGHT}" rx="${kind.endsWith('Replication') ? 26 : 10}"/>
      <svg x="12" y="20" width="18" height="18">${icon(state ? TONE_ICONS[state.tone] : HardDrive)}</svg>
      <text class="title" x="38" y="25">${shortened(name)}</text>
      <text x="38" y="42">${shortened([WORDS[kind], state?.tone === 'good' ? namespace : state?.word].filter(Boolean).join(' · '), 27)}</text>
    </g>`;
    return kind === 'Mirror'
      ? box
      : html`<a ${inspectAttributes(visit, { kind, name, namespace })}><title>${label}</title>${box}</a>`;
  });
  return html`<div class="card scroll flow" role="region" aria-label="The graph" tabindex="0">
    <svg width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
      <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>
      ${arrows}${boxes}
    </svg></div>`;
}

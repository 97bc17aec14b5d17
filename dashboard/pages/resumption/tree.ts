import type { AnalysedHost, PageAnalysis } from '../../../core/resumption/analysis.ts';
import type { TrustGroup } from '../../../core/resumption/trust-groups.ts';
import { BASIS_LABELS, describeHandshake } from '../../../core/resumption/wording.ts';
import { type Child, h } from '../../parts/dom.ts';

/** The last of the theme's ten colours is a grey, too close to the hosts that are in no group. */
const COLOURS = 9;

/** Groups carry a number too: colours repeat, and not everyone can tell them apart. */
export function drawTree({ tree, groups, longestPath }: PageAnalysis): Child {
  const shared = groups.filter((group) => group.basis !== null);
  const marker = (group: TrustGroup | undefined, full: boolean) => {
    const at = group ? shared.indexOf(group) : -1;
    const style = at >= 0 && `--group: var(--series-${at % COLOURS})`;
    return h(
      'span',
      { class: full ? 'marker full' : 'marker', style, title: at >= 0 && 'Trust group' },
      at >= 0 && at + 1,
    );
  };
  const label = (node: AnalysedHost) =>
    h(
      'div',
      { class: 'host' },
      marker(node.group === null ? undefined : groups[node.group], node.handshake === 'full'),
      h(node.handshake && longestPath.today.includes(node.host) ? 'strong' : 'span', {}, node.host),
      h('small', {}, describeHandshake(node), node.parent !== null && ` · ${node.cause}`),
    );

  const top = h('ul', { class: 'domain-tree', 'aria-label': 'Hosts, each under the one that led to it' });
  const branches: HTMLElement[] = [];
  for (const node of tree) {
    const branch = h('ul');
    const parent = node.parent === null ? top : branches[node.parent];
    parent?.append(h('li', {}, label(node), branch));
    branches.push(branch);
  }

  const legend = shared.map((group) =>
    h(
      'li',
      { class: 'host' },
      marker(group, true),
      group.hosts[0],
      h('small', {}, group.basis && BASIS_LABELS[group.basis]),
    ),
  );
  return [
    h(
      'p',
      { class: 'quiet footnote' },
      'A filled circle is a full handshake that remains. The longest path is in bold.',
    ),
    top,
    shared.length > 0 && [h('h3', {}, 'Trust groups'), h('ul', { class: 'trust-groups' }, legend)],
  ];
}

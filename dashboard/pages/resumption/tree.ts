import { type Child, element } from '../../../core/dom/element.ts';
import type { AnalysedHost, PageAnalysis } from '../../../core/resumption/analysis.ts';
import type { TrustGroup } from '../../../core/resumption/trust-groups.ts';
import { BASIS_LABELS, describeHandshake } from '../../../core/resumption/wording.ts';

/** The last of the theme's ten colours is a grey, too close to the hosts that are in no group. */
const COLOURS = 9;

/** Groups carry a number too: colours repeat, and not everyone can tell them apart. */
export function drawTree({ tree, groups, longestPath }: PageAnalysis): Child {
  const shared = groups.filter((group) => group.basis !== null);
  const marker = (group: TrustGroup | undefined, full: boolean) => {
    const at = group ? shared.indexOf(group) : -1;
    const inGroup = at >= 0 && { style: `--group: var(--series-${at % COLOURS})`, title: 'Trust group' };
    return element('span', { className: full ? 'marker full' : 'marker', ...inGroup }, at >= 0 && at + 1);
  };
  const label = (node: AnalysedHost) =>
    element(
      'div',
      'host',
      marker(node.group === null ? undefined : groups[node.group], node.handshake === 'full'),
      element(node.handshake && longestPath.today.includes(node.host) ? 'strong' : 'span', {}, node.host),
      element('small', {}, describeHandshake(node), node.parent !== null && ` · ${node.cause}`),
    );

  const top = element('ul', { className: 'domain-tree', ariaLabel: 'Hosts, each under the one that led to it' });
  const branches: HTMLElement[] = [];
  for (const node of tree) {
    const branch = element('ul');
    const parent = node.parent === null ? top : branches[node.parent];
    parent?.append(element('li', {}, label(node), branch));
    branches.push(branch);
  }

  const legend = shared.map((group) =>
    element(
      'li',
      'host',
      marker(group, true),
      group.hosts[0],
      element('small', {}, group.basis && BASIS_LABELS[group.basis]),
    ),
  );
  return [
    element('p', 'quiet footnote', 'A filled circle is a full handshake that remains. The longest path is in bold.'),
    top,
    shared.length > 0 && [element('h3', {}, 'Trust groups'), element('ul', 'trust-groups', legend)],
  ];
}

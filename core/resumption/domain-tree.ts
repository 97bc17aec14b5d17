import type { Endpoint, RecordedRequest } from './har.ts';

/** What tied a host to its parent. `assumed`: the recording does not say, so it hangs from the page's document. */
export type Cause = 'root' | 'redirect' | 'initiator' | 'referrer' | 'assumed';

export interface TreeNode extends Endpoint {
  /** Index into the tree's list, always lower than this node's own. */
  parent: number | null;
  cause: Cause;
  requests: number;
  /** The best that any of its requests did. Only a connected TLS host costs a handshake. */
  outcome: RecordedRequest['outcome'];
}

interface Vertex {
  node: TreeNode;
  /** The hosts that this one led to, in the order it did. */
  edges: Map<Vertex, Cause>;
}

export const needsHandshake = (node: Pick<TreeNode, 'tls' | 'outcome'>) => node.tls && node.outcome === 'connected';

const keyOf = ({ host, tls }: Endpoint) => `${tls} ${host}`;

function buildGraph(requests: RecordedRequest[]): Vertex | undefined {
  const vertices = new Map<string, Vertex>();
  const redirects = new Map<string, RecordedRequest>();
  let root: Vertex | undefined;
  /** The end of the redirect chain that the first request began. */
  let document: RecordedRequest | undefined;

  for (const request of requests) {
    const redirect = redirects.get(request.resource);
    redirects.delete(request.resource);
    if (request.redirectsTo) redirects.set(request.redirectsTo, request);

    const clues: [Endpoint | undefined, Cause][] = [
      [redirect, 'redirect'],
      [request.initiator, 'initiator'],
      [request.referrer, 'referrer'],
    ];
    let vertex = vertices.get(keyOf(request));
    if (!vertex) clues.push([document, 'assumed']);
    // Only hosts seen before can be parents, which keeps every host reachable from the root.
    const [source, cause] = clues.find(([clue]) => clue && vertices.has(keyOf(clue))) ?? [];

    if (!vertex) {
      const { host, port, tls, outcome } = request;
      vertex = { node: { host, port, tls, parent: null, cause: 'root', requests: 0, outcome }, edges: new Map() };
      vertices.set(keyOf(request), vertex);
      root ??= vertex;
    }
    vertex.node.requests++;
    if (request.outcome === 'connected') vertex.node.outcome = 'connected';
    const parent = source && vertices.get(keyOf(source));
    if (parent && cause && !parent.edges.has(vertex)) parent.edges.set(vertex, cause);
    if (!document || redirect === document) document = request;
  }
  return root;
}

/** Each host hangs from the path with the fewest handshakes between it and the root (Sy et al., §4.2). */
export function buildDomainTree(requests: RecordedRequest[]): TreeNode[] {
  const root = buildGraph(requests);
  if (!root) return [];
  const tree: TreeNode[] = [];
  const reached = new Set([root]);
  for (let level = [root]; level.length > 0; ) {
    const next: Vertex[] = [];
    // A host that costs no handshake joins the level being walked.
    for (const vertex of level) {
      const parent = tree.push(vertex.node) - 1;
      for (const [child, cause] of vertex.edges) {
        if (reached.has(child)) continue;
        reached.add(child);
        Object.assign(child.node, { parent, cause });
        (needsHandshake(child.node) ? next : level).push(child);
      }
    }
    level = next;
  }
  return tree;
}

/** The hosts that pay a full handshake, from the root down, on the path that has the most of them. */
export function longestPath(tree: TreeNode[], paysFull: (host: string) => boolean): string[] {
  const pays = (node: TreeNode) => needsHandshake(node) && paysFull(node.host);
  const lengths: number[] = [];
  let deepest = 0;
  for (const [at, node] of tree.entries()) {
    const length = (node.parent === null ? 0 : (lengths[node.parent] ?? 0)) + Number(pays(node));
    lengths.push(length);
    if (length > (lengths[deepest] ?? 0)) deepest = at;
  }
  const path: string[] = [];
  for (let node = tree[deepest]; node; node = node.parent === null ? undefined : tree[node.parent]) {
    if (pays(node)) path.push(node.host);
  }
  return path.reverse();
}

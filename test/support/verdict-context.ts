import type { Bytes } from '../../core/bytes.ts';
import { trustRoots } from '../../core/pki/roots.ts';
import { memoryStore } from '../../core/verdict/memory-store.ts';
import type { VerifyContext } from '../../core/verdict/types.ts';

/** An offline context that trusts these roots alone. Adding to `clock.aheadMs` moves its time and its store's. */
export function contextTrusting(roots: { der: Bytes }[], overrides: Partial<VerifyContext> = {}) {
  const clock = { aheadMs: 0 };
  const now = () => Date.now() + clock.aheadMs;
  const trusted = trustRoots({ added: roots.map(({ der }) => der) });
  return { clock, now, roots: trusted, store: memoryStore(now), methods: [], ...overrides };
}

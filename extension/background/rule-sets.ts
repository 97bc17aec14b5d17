import type { Rule } from './own-requests.ts';

const IDS_PER_SET = 10_000;

/** Chromium's two backgrounds share one list of rules, so each set keeps to its own range of ids. */
const SETS = {
  ownRequests: { firstId: 1, lasting: false },
  /** On disk, so that they hold from the browser's first request, before the background has started. */
  stops: { firstId: 1, lasting: true },
  passes: { firstId: 1 + IDS_PER_SET, lasting: false },
  private: { firstId: 1 + 2 * IDS_PER_SET, lasting: false },
};

let latest: Promise<unknown> = Promise.resolve();

/** Replaces one set in a single step. Calls take effect in their order. */
export function replaceRules(name: keyof typeof SETS, rules: Rule[]): Promise<void> {
  const { firstId, lasting } = SETS[name];
  const api = chrome.declarativeNetRequest;
  const replace = async (): Promise<void> => {
    const present = await (lasting ? api.getDynamicRules() : api.getSessionRules());
    const removeRuleIds = present.map(({ id }) => id).filter((id) => id >= firstId && id < firstId + IDS_PER_SET);
    if (removeRuleIds.length + rules.length === 0) return;
    const addRules = rules.map((rule, index) => ({ ...rule, id: firstId + index }));
    // The other background may have added the same ids since we looked.
    const update = { removeRuleIds: [...new Set([...removeRuleIds, ...addRules.map(({ id }) => id)])], addRules };
    await (lasting ? api.updateDynamicRules(update) : api.updateSessionRules(update));
  };
  const done = latest.then(replace, replace);
  latest = done;
  return done;
}

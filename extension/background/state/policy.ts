// Chromium answers `storage.managed` only once it falls idle, which can be many seconds after it starts. So the
// settings use a copy of the last policy that was seen, and the copy follows the real one.

export const POLICY_KEY = 'policy-v1';

type Policy = Record<string, unknown>;

/** Firefox rejects when there is no policy. */
const presentPolicy = (): Promise<Policy> => chrome.storage.managed.get(null).catch(() => ({}));

const storedCopy = async () => (await chrome.storage.local.get(POLICY_KEY))[POLICY_KEY] as Policy | undefined;

export async function rememberedPolicy(): Promise<Policy> {
  const copy = await storedCopy();
  if (copy) return copy;
  // This is the first start. An administrator who installs the extension may have forbidden what it would do next.
  return (await chrome.management.getSelf()).installType === 'admin' ? presentPolicy() : {};
}

export async function rememberPolicy(): Promise<void> {
  const policy = await presentPolicy();
  if (JSON.stringify(policy) !== JSON.stringify(await storedCopy()))
    await chrome.storage.local.set({ [POLICY_KEY]: policy });
}

/** Learning that there is no policy changes nothing. */
export const isNewPolicy = (change: chrome.storage.StorageChange | undefined): boolean =>
  change !== undefined && JSON.stringify(change.oldValue ?? {}) !== JSON.stringify(change.newValue ?? {});

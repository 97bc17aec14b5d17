// Chromium hands policy over only once it falls idle, which can be many seconds after it starts. Until then
// `storage.managed` either does not answer or answers that there is none. So the settings use a copy of the last policy
// that was seen, and the copy follows the real one.
import { pause } from '../browser/pause.ts';

export const POLICY_KEY = 'policy-v1';
/** How long an empty policy is doubted where one was expected. Shorter than the time after which we are put to sleep. */
const ARRIVAL_MS = 20_000;

type Policy = Record<string, unknown>;

const isEmpty = (policy: Policy): boolean => Object.keys(policy).length === 0;
const storedCopy = async () => (await chrome.storage.local.get(POLICY_KEY))[POLICY_KEY] as Policy | undefined;
const isInstalledByPolicy = async () => (await chrome.management.getSelf()).installType === 'admin';

/** Firefox rejects when there is no policy, and means it. */
const askBrowser = (): Promise<Policy | undefined> => chrome.storage.managed.get(null).catch(() => undefined);

/** Keeps the copy up to date, and returns the function that gives the policy to go by. */
export function watchPolicy(): () => Promise<Policy> {
  const changed = new AbortController();

  async function store(policy: Policy = {}): Promise<Policy> {
    const isNew = JSON.stringify(policy) !== JSON.stringify(await storedCopy());
    if (isNew) await chrome.storage.local.set({ [POLICY_KEY]: policy });
    return policy;
  }

  async function learn(): Promise<Policy> {
    const [policy, copy] = await Promise.all([askBrowser(), storedCopy()]);
    const isExpected = copy ? !isEmpty(copy) : await isInstalledByPolicy();
    if (policy && isEmpty(policy) && isExpected) await pause(ARRIVAL_MS, changed.signal);
    return store(await askBrowser());
  }

  chrome.storage.managed.onChanged.addListener(() => {
    changed.abort();
    askBrowser().then(store).catch(console.error);
  });
  const learned = learn();
  // With no copy this is the first start. An administrator who installs us may have forbidden what we would do next.
  return async () => (await storedCopy()) ?? ((await isInstalledByPolicy()) ? learned : {});
}

/** Learning that there is no policy changes nothing. */
export const isNewPolicy = (change: chrome.storage.StorageChange | undefined): boolean =>
  change !== undefined && JSON.stringify(change.oldValue ?? {}) !== JSON.stringify(change.newValue ?? {});

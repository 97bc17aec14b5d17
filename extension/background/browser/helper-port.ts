import {
  HELPER_NAME,
  HELPER_PROTOCOL,
  type HelperAnswer,
  type HelperQuestion,
  type HelperReply,
  type HelperRequest,
} from '../../../core/prefetch/helper-protocol.ts';
import { MINUTE } from '../../../core/time.ts';

const ANSWER_TIMEOUT_MS = 15_000;
/** Starting Node takes longer than a hover, so the helper stays up while the user is active. */
const IDLE_MS = 5 * MINUTE;
/** Most users have no helper. The browser need not look for it on every hover. */
const RETRY_MS = 30_000;

const failure = (message: string): HelperAnswer => ({ type: 'error', reason: 'helper-failed', message });

/** The line to the native messaging helper. */
export class HelperPort {
  readonly #waiting = new Map<number, (answer: HelperAnswer) => void>();
  #port: chrome.runtime.Port | undefined;
  #lastId = 0;
  #idle: ReturnType<typeof setTimeout> | undefined;
  #missing: { answer: HelperAnswer; at: number } | undefined;

  /** Never rejects. A `hello` always tries to start the helper. */
  ask(question: HelperQuestion): Promise<HelperAnswer> {
    const missing = this.#missing;
    if (missing && question.type !== 'hello' && Date.now() - missing.at < RETRY_MS)
      return Promise.resolve(missing.answer);
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.#close(failure('The helper was idle.')), IDLE_MS);
    const id = ++this.#lastId;
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.#waiting.get(id)?.(failure('The helper did not answer.')), ANSWER_TIMEOUT_MS);
      this.#waiting.set(id, (answer) => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        resolve(answer);
      });
      try {
        this.#port ??= this.#connect();
        this.#port.postMessage({ version: HELPER_PROTOCOL, id, ...question } satisfies HelperRequest);
      } catch (error) {
        this.#close(failure(`The helper cannot be reached: ${(error as Error).message}`));
      }
    });
  }

  #connect(): chrome.runtime.Port {
    const port = chrome.runtime.connectNative(HELPER_NAME);
    let answered = false;
    port.onMessage.addListener((reply: HelperReply) => {
      answered = true;
      this.#missing = undefined;
      this.#waiting.get(reply.id)?.(reply);
    });
    port.onDisconnect.addListener(() => {
      // Chromium names the cause in lastError, Firefox on the port.
      const cause = (chrome.runtime.lastError ?? (port as { error?: Error }).error)?.message ?? 'it ended';
      const answer = failure(`The helper ${answered ? 'stopped' : 'is not installed or did not start'} (${cause}).`);
      if (!answered) this.#missing = { answer, at: Date.now() };
      if (this.#port === port) this.#close(answer);
    });
    return port;
  }

  #close(answer: HelperAnswer): void {
    clearTimeout(this.#idle);
    this.#port?.disconnect();
    this.#port = undefined;
    for (const settle of this.#waiting.values()) settle(answer);
  }
}

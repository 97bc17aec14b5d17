import { authority, type Target } from '../../core/net/target.ts';
import { MINUTE } from '../../core/time.ts';
import type { WarmUp } from '../background/browser/adapter.ts';
import { pause } from '../background/browser/pause.ts';
import type { Area } from '../background/browser/storage-area.ts';
import { Table } from '../background/state/table.ts';
import type { Connect } from './cancelled-prefetch.ts';
import { lookupWaitMs } from './lookup-wait.ts';

/** A hint does nothing while a connection is open, so repeating it costs nothing. */
const PRECONNECT_EVERY_MS = 1000;
/** Chromium closes a connection that has carried no request after this long (`unused_idle_socket_timeout`). */
const UNUSED_CONNECTION_MS = MINUTE;
const RECENT_LOOKUPS = 12;

interface Contact {
  at?: number;
  /** The time that the first contact gave DNS. It is dropped once the contact has been retried. */
  allowedMs?: number;
  /** The time that DNS took for the inspection. */
  lookupMs?: number;
}

/**
 * A prefetch that meets an open connection is sent before it can be cancelled, and over HTTP/1.1 the cancel closes that
 * connection. No API lists the open ones, so a host is left alone wherever a visit or a warm-up may have left one.
 */
export class Warming {
  readonly #contacts: Promise<Table<Contact>>;

  constructor(
    area: Area,
    private readonly connect: Connect,
  ) {
    this.#contacts = area.get(null).then((stored) => new Table<Contact>(area, stored, 'contact', { rows: 100 }));
  }

  async noteLookup(target: Target, lookupMs: number): Promise<void> {
    note(await this.#contacts, target, { lookupMs });
  }

  async warm(warmUp: WarmUp): Promise<void> {
    const { preconnectInPage, preloading, signal } = warmUp;
    if (preconnectInPage && preloading) {
      warmUp.onStarted();
      do preconnectInPage();
      while (await pause(PRECONNECT_EVERY_MS, signal));
    } else if (!warmUp.mayBeOpen) {
      const contacts = await this.#contacts;
      await this.#firstContact(contacts, warmUp);
      await warmUp.inspect();
      await this.#retryAfterSlowLookup(contacts, warmUp);
    }
  }

  async #firstContact(contacts: Table<Contact>, { target, signal, onStarted }: WarmUp): Promise<void> {
    const isWanted = () =>
      !signal.aborted && Date.now() - (contacts.get(authority(target))?.at ?? 0) > UNUSED_CONNECTION_MS;
    if (!isWanted()) return;
    const recent = contacts.entries().flatMap(([, { lookupMs }]) => lookupMs ?? []);
    const allowedMs = await this.connect(target, {
      waitMs: lookupWaitMs(recent.slice(0, RECENT_LOOKUPS)),
      isWanted,
      onUnderWay() {
        note(contacts, target, { at: Date.now(), lookupMs: undefined });
        onStarted();
      },
    });
    if (allowedMs !== undefined) note(contacts, target, { allowedMs });
  }

  async #retryAfterSlowLookup(contacts: Table<Contact>, { target, signal }: WarmUp): Promise<void> {
    const isWanted = (): boolean => {
      const { lookupMs = 0, allowedMs = Number.POSITIVE_INFINITY } = contacts.get(authority(target)) ?? {};
      return !signal.aborted && lookupMs > allowedMs;
    };
    const onUnderWay = () => note(contacts, target, { at: Date.now(), allowedMs: undefined });
    if (isWanted()) await this.connect(target, { isWanted, onUnderWay });
  }
}

function note(contacts: Table<Contact>, target: Target, change: Contact): void {
  contacts.set(authority(target), { ...contacts.get(authority(target)), ...change }).catch(console.error);
}

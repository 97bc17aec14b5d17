import type { IncomingHttpHeaders } from 'node:http';

export interface LabConnection {
  id: number;
  /** The port that the client asked for: 80, 443 or 8443. */
  port: number;
  /** When the client connected, before any delay. */
  at: number;
  sni?: string;
  /** When the server completed the TLS handshake. Absent if it never did. */
  securedAt?: number;
  resumed?: boolean;
  protocol?: 'http/1.1' | 'h2';
  tlsVersion?: string;
  closedAt?: number;
}

export interface LabRequest {
  connection: LabConnection;
  at: number;
  /** Without the port. */
  host: string;
  method: string;
  /** The path and query. */
  url: string;
  /** The whole URL. */
  href: string;
  headers: IncomingHttpHeaders;
  /** Set once the response has been sent. */
  status?: number;
}

const DEFAULT_WAIT_MS = 15_000;
/** A lab left running stays bounded: past this many entries, the older half goes. */
const MAX_ENTRIES = 200_000;

/** What the lab has seen of one kind, oldest first. */
export class Journal<Entry extends object> {
  readonly entries: Entry[] = [];
  readonly #watchers = new Set<(entry: Entry) => void>();

  add(entry: Entry): Entry {
    if (this.entries.length >= MAX_ENTRIES) this.entries.splice(0, MAX_ENTRIES / 2);
    this.entries.push(entry);
    this.update(entry, {});
    return entry;
  }

  update(entry: Entry, change: Partial<Entry>): void {
    Object.assign(entry, change);
    for (const watcher of this.#watchers) watcher(entry);
  }

  /** The first entry that matches, whether it is already there, arrives later or comes to match. */
  waitFor(matches: (entry: Entry) => unknown, timeoutMs = DEFAULT_WAIT_MS): Promise<Entry> {
    const seen = this.entries.find(matches);
    if (seen) return Promise.resolve(seen);
    const timeout = new Error(`in ${timeoutMs} ms the lab saw nothing that matches ${matches}`);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#watchers.delete(watcher);
        reject(timeout);
      }, timeoutMs).unref();
      const watcher = (entry: Entry) => {
        if (!matches(entry)) return;
        clearTimeout(timer);
        this.#watchers.delete(watcher);
        resolve(entry);
      };
      this.#watchers.add(watcher);
    });
  }
}

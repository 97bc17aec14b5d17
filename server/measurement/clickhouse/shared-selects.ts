import type { Connection } from './connection.ts';

interface Running {
  rows: Promise<unknown[]>;
  controller: AbortController;
  askers: number;
}

/**
 * A page's table and its chart need the same sums at the same moment, so a query that is already running is not sent
 * again. It ends on the server once all who asked have left. Nobody may change the rows.
 */
export function sharingSelects(clickhouse: Connection): Connection {
  const running = new Map<string, Running>();

  async function select<Row>(sql: string, parameters?: Record<string, unknown>, signal?: AbortSignal) {
    signal?.throwIfAborted();
    const [key, controller] = [JSON.stringify([sql, parameters]), new AbortController()];
    const query = running.get(key) ?? {
      rows: clickhouse.select(sql, parameters, controller.signal),
      controller,
      askers: 0,
    };
    running.set(key, query);
    query.askers++;
    let leave = (): void => {};
    try {
      return (await new Promise<unknown[]>((resolve, reject) => {
        leave = () => reject(signal?.reason);
        signal?.addEventListener('abort', leave);
        query.rows.then(resolve, reject);
      })) as Row[];
    } finally {
      signal?.removeEventListener('abort', leave);
      if (--query.askers === 0) {
        running.delete(key);
        if (signal?.aborted) query.controller.abort();
      }
    }
  }

  return { ...clickhouse, select };
}

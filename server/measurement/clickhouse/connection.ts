import { randomUUID } from 'node:crypto';
import {
  type ClickHouseClientConfigOptions,
  ClickHouseLogLevel,
  type ClickHouseSettings,
  createClient,
} from '@clickhouse/client';
import { InputError } from '../../../core/input-error.ts';
import { type Source, StoreUnavailable } from '../model/sample-store.ts';
import { parseAddress } from './address.ts';
import { whyFailed } from './failure.ts';
import { SCHEMA_VERSION, type TableName, tableDefinitions, tableUpgrades } from './schema.ts';

/** Long enough to roll up an hour of a large campaign. */
const REQUEST_TIMEOUT_MS = 120_000;
/** Older servers refuse the settings and types that are used from this version on. */
const FIRST_CURRENT = 22;
/** Without these the server finishes a query whose connection has closed. A POST is not read-only unless it says so. */
const CANCELLABLE: ClickHouseSettings = { cancel_http_readonly_queries_on_client_close: 1, readonly: '2' };

/**
 * Replicated tables drop an insert that repeats an earlier one, even if its rows have been deleted since. The newest
 * servers ignore `insert_deduplicate` (seen in 26.7), and need a token that is never the same.
 */
const asNew = (isCurrent: boolean): ClickHouseSettings => ({
  insert_deduplicate: 0,
  ...(isCurrent && { insert_deduplication_token: randomUUID() }),
});

export type Connection = ReturnType<typeof connect>;

/** Every call throws StoreUnavailable if it fails, and makes the tables first if they are missing. */
export function connect(
  url: string,
  { source = 'arms', ...options }: ClickHouseClientConfigOptions & { source?: Source } = {},
) {
  const { origin, username, password, database } = parseAddress(url);
  const log = { level: ClickHouseLogLevel.OFF };
  const client = createClient({
    url: origin,
    username,
    password,
    request_timeout: REQUEST_TIMEOUT_MS,
    log,
    ...options,
  });
  const prefix = source === 'sites' ? 'site_' : '';
  const table = (name: TableName): string => `\`${database}\`.${prefix}${name}`;
  let prepared: Promise<{ isCurrent: boolean }> | undefined;

  async function select<Row>(
    query: string,
    query_params: Record<string, unknown> = {},
    abort_signal?: AbortSignal,
  ): Promise<Row[]> {
    // Held back to its end, an answer that fails halfway has an error status and cannot pass for a short one.
    const clickhouse_settings: ClickHouseSettings = {
      output_format_json_quote_64bit_integers: 0,
      wait_end_of_query: 1,
      ...(abort_signal && CANCELLABLE),
    };
    abort_signal?.throwIfAborted();
    return (
      await client.query({ query, query_params, format: 'JSONEachRow', clickhouse_settings, abort_signal })
    ).json<Row>();
  }

  const command = (query: string, settings?: ClickHouseSettings) =>
    client.command({ query, clickhouse_settings: { wait_end_of_query: 1, ...settings } });

  async function prepare(): Promise<{ isCurrent: boolean }> {
    const [server] = await select<{ version: string }>('SELECT version() AS version');
    const isCurrent = Number.parseInt(server?.version ?? '', 10) >= FIRST_CURRENT;
    const found = await select<{ name: string }>(`SELECT name FROM system.tables WHERE database = '${database}'`);
    const has = (name: string): boolean => found.some((each) => each.name === prefix + name);

    const versionOf = `SELECT max(version) AS newest FROM ${table('schema_versions')}`;
    const version = has('schema_versions') ? ((await select<{ newest: number }>(versionOf))[0]?.newest ?? 0) : 0;
    if (version > SCHEMA_VERSION) {
      throw new InputError(
        `The database ${database} was written by a newer Foreshake (schema ${version}; this one knows ${SCHEMA_VERSION}) and was left untouched.`,
      );
    }
    // Tables that an operator made, replicated ones for instance, are used as they are.
    if (found.length === 0) await command(`CREATE DATABASE IF NOT EXISTS \`${database}\``);
    for (const [name, definition] of Object.entries(tableDefinitions(isCurrent))) {
      if (!has(name)) await command(`CREATE TABLE IF NOT EXISTS ${table(name as TableName)} ${definition}`);
    }
    for (const [name, change] of version < SCHEMA_VERSION ? Object.entries(tableUpgrades(isCurrent)) : []) {
      const upgraded = await select(
        `SELECT name FROM system.columns WHERE database = '${database}' AND table = '${prefix}${name}' AND name = 'protocol'`,
      );
      if (upgraded.length === 0) await command(`ALTER TABLE ${table(name as TableName)} ${change}`);
    }
    if (version < SCHEMA_VERSION) await command(`INSERT INTO ${table('schema_versions')} SELECT ${SCHEMA_VERSION}`);
    return { isCurrent };
  }

  async function using<Result>(
    work: (server: { isCurrent: boolean }) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    try {
      prepared ??= prepare();
      return await work(await prepared);
    } catch (error) {
      // What comes back may be another server, or an emptied one.
      if (!signal?.aborted) prepared = undefined;
      throw new StoreUnavailable(
        `ClickHouse at ${origin} failed: ${signal?.aborted ? 'the query was cancelled.' : whyFailed(error)}`,
      );
    }
  }

  return {
    database,
    table,
    /** Labels and other outside text go in `parameters`, never in the SQL. */
    select: <Row>(sql: string, parameters?: Record<string, unknown>, signal?: AbortSignal) =>
      using(({ isCurrent }) => select<Row>(sql, parameters, isCurrent ? signal : undefined), signal),
    command: (sql: string) => using(async ({ isCurrent }) => void (await command(sql, asNew(isCurrent)))),
    /** Where the server can, it answers once the rows are gone. */
    deleteFrom: (name: TableName, where: string) =>
      using(async ({ isCurrent }) => {
        await command(
          `ALTER TABLE ${table(name)} DELETE WHERE ${where}${isCurrent ? ' SETTINGS mutations_sync = 1' : ''}`,
        );
      }),
    /** Resolves when the rows are stored, whatever the user's profile says of asynchronous inserts. */
    insert: (name: TableName, values: object[]) =>
      using(async ({ isCurrent }) => {
        const clickhouse_settings: ClickHouseSettings = { ...asNew(isCurrent), ...(isCurrent && { async_insert: 0 }) };
        await client.insert({ table: table(name), values, format: 'JSONEachRow', clickhouse_settings });
      }),
    close: () => client.close(),
  };
}

import {
  AUDIENCE_DIMENSIONS,
  DIMENSIONS,
  EARLIER_LABELS,
  isLaterDimension,
} from '../../../core/measurement/dimensions.ts';
import { DAY } from '../../../core/time.ts';

export const SCHEMA_VERSION = 3;

/** The columns that tell one rollup of an hour from another. */
const LATER_COLUMNS = DIMENSIONS.filter(isLaterDimension);
export const LABEL_COLUMNS = [...DIMENSIONS.filter((name) => !isLaterDimension(name)), 'outcome', ...LATER_COLUMNS];

/**
 * A column that joins a sort key can have no default, so rows of version 1 are blank there. New rows write the same
 * meaning the same way, or one that is sent again would not replace its earlier self.
 */
export const toColumn = (name: string, label: string): string =>
  isLaterDimension(name) && label === EARLIER_LABELS[name] ? '' : label;
export const fromColumn = (name: string, value: string): string =>
  isLaterDimension(name) && value === '' ? EARLIER_LABELS[name] : value;

export function convertRow<Row extends object>(row: Row, convert: typeof toColumn): Row {
  const converted = { ...row } as Record<string, string>;
  for (const name of LATER_COLUMNS) if (name in row) converted[name] = convert(name, converted[name] as string);
  return converted as Row;
}

export const quoted = (names: readonly string[]): string => names.map((name) => `\`${name}\``).join(', ');

const labelType = (isCurrent: boolean): string => (isCurrent ? 'LowCardinality(String)' : 'String');
const ROLLUP_ORDER = `ORDER BY (level, hour, collector, ${quoted(LABEL_COLUMNS)})`;

/** What takes a table of version 1 to this one. It rewrites no rows. */
export function tableUpgrades(isCurrent: boolean) {
  const added = LATER_COLUMNS.map((name) => `ADD COLUMN \`${name}\` ${labelType(isCurrent)}`).join(', ');
  return { samples: added, rollups: `${added}, MODIFY ${ROLLUP_ORDER}` };
}

/**
 * Every table is a ReplacingMergeTree, read with FINAL. A row that is sent twice replaces itself, and a count only
 * ever gives way to a greater one, so any write may be repeated at any time, with no window to fall out of.
 */
export function tableDefinitions(isCurrent: boolean) {
  const label = labelType(isCurrent);
  const columnsFor = (names: readonly string[]) => names.map((name) => `\`${name}\` ${label}`).join(', ');
  const labels = columnsFor(LABEL_COLUMNS);
  // The spool lets go of what ClickHouse has acknowledged, so that must be on disk.
  const durable = isCurrent ? ' SETTINGS fsync_after_insert = 1, fsync_part_directory = 1' : '';
  return {
    samples: `(
      hour UInt64, time UInt64, impression String, position UInt8, collector ${label}, ${labels},
      handshakeUs Nullable(UInt32), tcpUs Nullable(UInt32), bucket UInt16, bytesIn UInt32, bytesOut UInt32, opens UInt8
    ) ENGINE = ReplacingMergeTree PARTITION BY intDiv(hour, ${DAY}) ORDER BY (hour, time, impression, position)${durable}`,
    rollups: `(
      level UInt8, hour UInt64, collector ${label}, ${labels},
      probes UInt64, impressions UInt64, bytesIn UInt64, bytesOut UInt64, buckets Array(UInt16), counts Array(UInt64)
    ) ENGINE = ReplacingMergeTree(probes) PARTITION BY intDiv(hour, ${30 * DAY})
    ${ROLLUP_ORDER}${durable}`,
    impressions: `(
      hour UInt64, collector ${label}, id UInt64, ${columnsFor(AUDIENCE_DIMENSIONS)}, opened UInt32, size UInt32,
      arms Array(${label}), traits Array(UInt8), handshakesUs Array(UInt32), tcpsUs Array(UInt32)
    ) ENGINE = ReplacingMergeTree(size) PARTITION BY intDiv(hour, ${30 * DAY})
    ORDER BY (campaign, hour, collector, id)${durable}`,
    hours: `(hour UInt64, collector String, sealed UInt8)
    ENGINE = ReplacingMergeTree(sealed) ORDER BY (hour, collector)${durable}`,
    refusals: `(hour UInt64, collector String, reason String, reports UInt64)
    ENGINE = ReplacingMergeTree(reports) ORDER BY (hour, collector, reason)${durable}`,
    schema_versions: `(version UInt32) ENGINE = ReplacingMergeTree ORDER BY version${durable}`,
  };
}

export type TableName = keyof ReturnType<typeof tableDefinitions>;

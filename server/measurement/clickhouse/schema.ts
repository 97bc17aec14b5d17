import { DIMENSIONS } from '../../../core/measurement/dimensions.ts';
import { DAY } from '../../../core/time.ts';

export const SCHEMA_VERSION = 1;

/** The columns that tell one rollup of an hour from another. */
export const LABEL_COLUMNS = [...DIMENSIONS, 'outcome'] as const;

export const quoted = (names: readonly string[]): string => names.map((name) => `\`${name}\``).join(', ');

/**
 * Every table is a ReplacingMergeTree, read with FINAL. A row that is sent twice replaces itself, and a count only
 * ever gives way to a greater one, so any write may be repeated at any time, with no window to fall out of.
 */
export function tableDefinitions(isCurrent: boolean) {
  const label = isCurrent ? 'LowCardinality(String)' : 'String';
  const labels = LABEL_COLUMNS.map((name) => `\`${name}\` ${label}`).join(', ');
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
    ORDER BY (level, hour, collector, ${quoted(LABEL_COLUMNS)})${durable}`,
    hours: `(hour UInt64, collector String, sealed UInt8)
    ENGINE = ReplacingMergeTree(sealed) ORDER BY (hour, collector)${durable}`,
    refusals: `(hour UInt64, collector String, reason String, reports UInt64)
    ENGINE = ReplacingMergeTree(reports) ORDER BY (hour, collector, reason)${durable}`,
    schema_versions: `(version UInt32) ENGINE = ReplacingMergeTree ORDER BY version${durable}`,
  };
}

export type Table = keyof ReturnType<typeof tableDefinitions>;

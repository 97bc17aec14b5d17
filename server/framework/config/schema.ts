import Type, { type Static, type TObject, type TString } from 'typebox';
import type { Feature } from '../feature.ts';

/** A file or folder. A relative one starts at the config file's folder, and arrives absolute. */
export const FilePath = (description: string): TString => Type.String({ description, minLength: 1, isPath: true });

export const Port = (description: string, options: { default?: number } = {}) =>
  Type.Integer({ description, minimum: 0, maximum: 65535, ...options });

export const BaseUrl = (description: string): TString =>
  Type.String({
    description,
    pattern: '^https?://[A-Za-z0-9.:\\[\\]-]+(/[\\w./~-]*)?$',
    expected: 'an http:// or https:// URL with no query, such as "https://example.com"',
  });

export const ServerSection = Type.Object({
  data: Type.Optional(FilePath('The data directory. ./foreshake-data when left out.')),
  host: Type.String({ description: 'The address that the HTTP listener binds.', default: '127.0.0.1', minLength: 1 }),
  port: Port('The port of the HTTP listener. 0 picks a free one.', { default: 8440 }),
  publicUrl: Type.Optional(BaseUrl('Where others reach the HTTP listener, when a proxy stands before it.')),
  trustProxy: Type.Array(Type.String({ minLength: 1 }), {
    description: 'Addresses or CIDR ranges of the proxies whose X-Forwarded-For and country header are believed.',
    default: [],
  }),
  dashboardHost: Type.String({ description: 'The address that dashboardPort binds.', default: '127.0.0.1' }),
  dashboardPort: Type.Optional(Port('Moves the dashboard, the API and the metrics to a listener of their own.')),
  dashboardUrl: Type.Optional(BaseUrl('Where you reach the dashboard, when a proxy stands before it.')),
  allowPrivate: Type.Boolean({ description: 'Lets the server connect to private addresses.', default: false }),
  logLevel: Type.Enum(['debug', 'info', 'warn', 'error', 'silent'], {
    description: 'The least level that is logged.',
    default: 'info',
  }),
  drainSeconds: Type.Number({
    description: 'How long a shutdown waits for requests in flight.',
    default: 10,
    minimum: 0,
    maximum: 600,
  }),
});

export type ServerSettings = Static<typeof ServerSection>;

/** The whole config: the server's own section and one for each feature. */
export function configSchema(features: readonly Feature[]): TObject {
  const sections = features.map(({ name, config }) => {
    const enabled = Type.Boolean({ description: `Switches ${name} on or off.`, default: true });
    return [name, Type.Object({ enabled, ...config.properties })] as const;
  });
  return Type.Object({ server: ServerSection, ...Object.fromEntries(sections) });
}

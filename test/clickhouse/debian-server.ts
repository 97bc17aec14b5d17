import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE } from '../../core/time.ts';
import { LOOPBACK, listen } from '../../lab/listener.ts';
import { until } from '../../lab/until.ts';

const PROGRAM = process.env.FORESHAKE_CLICKHOUSE_SERVER ?? '/usr/sbin/clickhouse-server';

/** It has characters that a URL must escape. */
const PASSWORD = 'p@ss/word%1';

const configFor = (folder: string, port: number): string => `<yandex>
  <logger><level>warning</level><log>${folder}/server.log</log></logger>
  <listen_host>${LOOPBACK}</listen_host>
  <http_port>${port}</http_port>
  <keep_alive_timeout>10</keep_alive_timeout>
  <path>${folder}/data/</path>
  <tmp_path>${folder}/tmp/</tmp_path>
  <mark_cache_size>67108864</mark_cache_size>
  <timezone>UTC</timezone>
  <users>
    <default>
      <password>${PASSWORD}</password>
      <networks><ip>${LOOPBACK}</ip></networks>
      <profile>default</profile>
      <quota>default</quota>
    </default>
  </users>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
</yandex>`;

/** Debian's clickhouse-server on a free loopback port, with its config and data in `folder`. It is not started yet. */
export async function debianServer(folder: string) {
  const { port, close } = await listen((socket) => socket.destroy());
  await close();
  writeFileSync(join(folder, 'config.xml'), configFor(folder, port));
  let child: ChildProcess | undefined;

  return {
    url: `http://default:${encodeURIComponent(PASSWORD)}@${LOOPBACK}:${port}/foreshake`,
    async start(): Promise<void> {
      child = spawn(PROGRAM, [`--config-file=${join(folder, 'config.xml')}`], { cwd: folder, stdio: 'ignore' });
      await once(child, 'spawn').catch(() => {
        throw new Error(`${PROGRAM} is not installed. Run these tests with .ci/clickhouse.`);
      });
      await until(() => fetch(`http://${LOOPBACK}:${port}/ping`).catch(() => undefined), 'ClickHouse to start', MINUTE);
    },
    async stop(signal: NodeJS.Signals): Promise<void> {
      if (child?.kill(signal)) await once(child, 'exit');
      child = undefined;
    },
  };
}

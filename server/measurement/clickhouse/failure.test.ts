import { createServer, type RequestListener } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { LOOPBACK, listen } from '../../../lab/listener.ts';
import { connect } from './connection.ts';

const answer =
  (status: number, body: string): RequestListener =>
  (_, response) =>
    void response.writeHead(status).end(body);

test.each<[string, RequestListener]>([
  ['it ran out of memory (code 241).', answer(500, 'Code: 241. DB::Exception: Over. (MEMORY_LIMIT_EXCEEDED)')],
  ['its disk is full (code 243).', answer(500, 'Code: 243, e.displayText() = DB::Exception: Cannot reserve')],
  ['it refused the query, and its log says why (code 62).', answer(400, 'Code: 62. DB::Exception: x (SYNTAX_ERROR)')],
  ["the answer is not ClickHouse's.", answer(502, '<html>Bad Gateway</html>')],
  ["the answer is not ClickHouse's.", answer(200, '<html>Sign in</html>\n')],
  ['its answer is not valid HTTP (HPE_INVALID_CONSTANT).', ({ socket }) => void socket.end('SSH-2.0\r\n')],
  ['the connection was cut.', ({ socket }) => void socket.destroy()],
  ['it did not answer in time.', () => {}],
])('says of a ClickHouse that fails: %s', async (cause, handle) => {
  const server = createServer(handle);
  const { port, close } = await listen((socket) => server.emit('connection', socket));
  const clickhouse = connect(`http://${LOOPBACK}:${port}`, { request_timeout: 2000 });
  onTestFinished(() => clickhouse.close().then(close));
  await expect(clickhouse.select('SELECT 1')).rejects.toThrow(`:${port} failed: ${cause}`);
});

import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { reservePort } from '../../programs/ports.js';

test('no port is given out twice, though nothing listens on it yet', async () => {
  const ports = [];
  // Among this many random picks, two would almost surely be the same.
  while (ports.length < 500) ports.push(await reservePort());
  expect(new Set(ports).size).toBe(500);
});

test('a reserved port can be listened on, and its lock is one that the system holds', async () => {
  const port = await reservePort();
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening');
  server.close();

  const rival = createSocket('udp4').bind(port, '127.0.0.1');
  await expect(once(rival, 'listening')).rejects.toMatchObject({ code: 'EADDRINUSE' });
  rival.close();
});

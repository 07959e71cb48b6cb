import type { Call } from '../cloud-simulator.js';
import type { Reply } from '../http.js';
import type { Switches } from './switches.js';

export function success(data: unknown): Reply {
  return { status: 200, body: { error: false, data } };
}

export function failure(status: number, message: string, { errorCode }: Switches): Reply {
  const code = status === 200 ? 500 : status;
  return {
    status,
    body: { error: true, code: errorCode === 'string' ? `${code}` : code, message },
  };
}

export function page(rows: unknown[], { query }: Call, switches: Switches): Reply {
  const limit = Number(query.get('limit')) || switches.pageSize;
  const offset = Number(query.get('offset')) || 0;
  const start = offset > 0 && switches.offsetCounts === 'pages' ? offset * limit : offset;
  const data = rows.slice(start, start + limit);
  return { status: 200, body: { error: false, data, total: rows.length } };
}

import { reasonOfRefusal } from '../../../../providers/gke/core/failures.js';

test.each([
  [499, 'CANCELLED', 'Unavailable'],
  [503, 'rateLimitExceeded', 'Unavailable'],
  [503, 'resourceNotReady', 'Unavailable'],
  [403, 'rateLimitExceeded', 'RateLimited'],
  [400, 'resourceNotReady', 'Busy'],
])('HTTP %i with %s is %s', (httpStatus, code, reason) => {
  expect(reasonOfRefusal({ httpStatus, message: '', codes: [code] })).toBe(reason);
});

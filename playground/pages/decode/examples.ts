export interface Example {
  name: string;
  text: string;
}

/** Each shows a different trap, and a different form of paste. All are made up, and have just arrived. */
export function freshExamples(): Example[] {
  const now = new Date();
  const date = now.toUTCString();
  const epoch = Math.floor(now.getTime() / 1000);
  const midnight = new Date(new Date(now).setUTCHours(24, 0, 0, 0)).toISOString().replace('.000', '');
  return [
    {
      name: 'Token bucket',
      text: `$ curl -i https://api.example.com/api/v1/operator/search
HTTP/2 429
date: ${date}
content-type: application/json
retry-after: 12
x-ratelimit-limit: 10
x-ratelimit-remaining: 0
x-ratelimit-reset: ${epoch + 120}

{"detail": "rate limit exceeded"}`,
    },
    {
      name: 'A hidden limit',
      text: `> GET /search/issues HTTP/2
> Host: api.github.com
> Authorization: Bearer not-a-real-token-123
>
< HTTP/2 403
< date: ${date}
< x-ratelimit-limit: 30
< x-ratelimit-remaining: 22
< x-ratelimit-reset: ${epoch + 15}
< x-ratelimit-resource: search
<
{"message": "You have exceeded a secondary rate limit."}`,
    },
    {
      name: 'Python exception',
      text: `openai.RateLimitError: Error code: 429 - {'error': {'message': 'You exceeded your current quota.', 'type': 'insufficient_quota', 'param': None, 'code': 'insufficient_quota'}}`,
    },
    {
      name: 'Shared quota',
      text: `{'status_code': 429, 'headers': {'Date': '${date}', 'X-Quota-Limit': '2500', 'X-Quota-Used': '40', 'X-Quota-Network-Used': '2500', 'X-Quota-Free-Remaining': '0', 'X-Credits-Remaining': '0.00', 'X-Quota-Reset': '${midnight}'}}`,
    },
    {
      name: 'IETF draft and CORS',
      text: `HTTP/1.1 429 Too Many Requests
Access-Control-Allow-Origin: *
RateLimit-Policy: "burst";q=100;w=60, "daily";q=1000;w=86400
RateLimit: "burst";r=80;t=20, "daily";r=0;t=50400`,
    },
    {
      name: 'Money, as a 429',
      text: `HTTP/1.1 429 Too Many Requests
Content-Type: application/json

{"error": "Your prepaid minutes are gone. Top up to keep going."}`,
    },
    {
      name: 'In Portuguese',
      text: `HTTP/1.1 200 OK
Content-Type: application/json

{"success": false, "message": "Muitas consultas. Aguarde dois minutos."}`,
    },
  ];
}

// The floor: a TLS server that parses a review and allows it.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';

const { HOST, PORT, SSL_CERT_PATH, SSL_KEY_PATH } = process.env;
const tls = { cert: readFileSync(SSL_CERT_PATH), key: readFileSync(SSL_KEY_PATH), keepAliveTimeout: 120_000 };

createServer(tls, (request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    const { apiVersion, kind, request: review } = JSON.parse(Buffer.concat(chunks).toString());
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed: true } }));
  });
}).listen(Number(PORT), HOST);

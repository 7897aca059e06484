/** An OAuth 2 issuer on loopback. It signs tokens for the secret "s3cret", with whatever scope and audience are asked for. */
import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { startReceiver } from "./receiver";

const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");

export async function startIssuer(lifeSeconds = 3600) {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const issued: string[] = [];
  const server = await startReceiver(({ json: form }) => {
    if (form.client_secret !== "s3cret") return { status: 401, body: { error: "invalid_client", error_description: form.client_secret } };
    const exp = Math.ceil(Date.now() / 1000) + lifeSeconds;
    const claims = { jti: randomUUID(), sub: form.client_id, aud: form.audience ?? "rabbitmq", scope: form.scope?.split(" ") ?? [], exp };
    const unsigned = `${encode({ alg: "RS256", typ: "JWT", kid: "test" })}.${encode(claims)}`;
    issued.push(`${unsigned}.${sign("sha256", Buffer.from(unsigned), privateKey).toString("base64url")}`);
    const refresh_token = form.refresh_token && `refresh-${issued.length}`;
    return { status: 200, body: { access_token: issued.at(-1), token_type: "Bearer", expires_in: lifeSeconds, refresh_token } };
  });
  return Object.assign(server, { tokenUrl: `${server.url}/token`, issued, publicKey: publicKey.export({ type: "spki", format: "pem" }) });
}

// A passkey in software (WebAuthn, 6), which can also give the answers that a browser never would.

import { Buffer } from "node:buffer";
import { createHash, generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { isoCBOR } from "@simplewebauthn/server/helpers";

const [PRESENT, VERIFIED, ATTESTED] = [1, 4, 64];
const sha256 = (data) => createHash("sha256").update(data).digest();
const text = (bytes) => Buffer.from(bytes).toString("base64url");

export class Authenticator {
  id = randomBytes(16);
  keys = generateKeyPairSync("ec", { namedCurve: "P-256" });
  userHandle = "";

  constructor(origin) {
    this.origin = origin;
  }

  /** Answers the form at `action` as the page's script would. `changes` make the answer wrong. */
  async answer(visitor, action, changes = {}) {
    const options = JSON.parse((await visitor.post(`${action}/passkey-options`)).html);
    const { origin = this.origin, host = "localhost", verified = true, ...more } = changes;
    const { challenge = options.challenge, userHandle = this.userHandle } = more;
    const type = options.user ? "webauthn.create" : "webauthn.get";
    const clientData = Buffer.from(JSON.stringify({ type, challenge, origin }));
    const flags = PRESENT | (verified ? VERIFIED : 0) | (options.user ? ATTESTED : 0);
    const data = Buffer.concat([sha256(host), Buffer.from([flags, 0, 0, 0, 0])]);
    const signed = Buffer.concat([data, sha256(clientData)]);
    const response = options.user ? this.#attestation(data, options.user) : {
      authenticatorData: text(data),
      signature: text(sign("sha256", signed, (more.keys ?? this.keys).privateKey)),
      userHandle,
    };
    const id = text(this.id);
    const parts = { ...response, clientDataJSON: text(clientData) };
    return { credential: JSON.stringify({ id, rawId: id, type: "public-key", response: parts }) };
  }

  #attestation(data, user) {
    this.userHandle = user.id;
    const { x, y } = this.keys.publicKey.export({ format: "jwk" });
    const [first, second] = [x, y].map((part) => new Uint8Array(Buffer.from(part, "base64url")));
    const key = isoCBOR.encode(new Map([[1, 2], [3, -7], [-1, 1], [-2, first], [-3, second]]));
    const length = Buffer.from([0, this.id.length]);
    const authData = new Uint8Array(Buffer.concat([data, Buffer.alloc(16), length, this.id, key]));
    const object = new Map([["fmt", "none"], ["attStmt", new Map()], ["authData", authData]]);
    return { attestationObject: text(isoCBOR.encode(object)) };
  }
}

/** A private authority, and the certificates that it signs for a broker and for a client. Needs openssl. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";

export function makeCertificates() {
  const folder = mkdtempSync("/tmp/thump-certificates-");
  const path = (file: string) => join(folder, file);
  function make(name: string, ...more: string[]) {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", `${name}.key`];
    execFileSync("openssl", ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", `${name}.pem`, ...more], {
      cwd: folder,
      stdio: "pipe",
    });
  }
  const signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"];
  make("ca");
  make("server", ...signed, "-addext", "subjectAltName=DNS:rabbit.test,DNS:localhost");
  make("client", ...signed);
  return { path, read: (file: string) => readFileSync(path(file), "utf8"), remove: () => rmSync(folder, { recursive: true }) };
}

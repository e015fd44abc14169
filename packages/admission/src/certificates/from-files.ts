import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { describeError, repeat, type Logger } from '@snug/runtime';
import type { CertificateFiles } from '../config.ts';
import { sameCertificates, type CertificateListener, type Certificates } from './source.ts';
import { whyUnusable } from './unusable.ts';

// Reading beats watching: a Secret volume swaps a symlink, which a file watch loses track of.
const RELOAD_MS = 1000;

/** Rejects when the pair cannot be loaded at the start. Later, a bad pair leaves the last good one in use. */
export async function followCertificateFiles(
  files: CertificateFiles,
  { log, signal }: { log: Logger; signal: AbortSignal },
  onChange: CertificateListener,
  hosts: readonly string[] = [],
): Promise<void> {
  let current = usable(await read(files), files);
  if (!current.caBundle) {
    log.warn(
      { file: files.caFile },
      "No CA certificate in --client-ca-file; leaving the registration's caBundle alone",
    );
  }
  onChange(current);
  if (!files.reloads) return;

  let lastProblem: string | undefined;
  repeat(RELOAD_MS, { action: 'reload the certificate', log, signal }, async () => {
    try {
      const found = await read(files);
      if (!sameCertificates(found, current))
        onChange((current = noWorse(usable(found, files), current, hosts)));
      lastProblem = undefined;
    } catch (error) {
      const isNews = describeError(error) !== lastProblem;
      lastProblem = describeError(error);
      if (isNews) throw error;
    }
  });
}

async function read({ certFile, keyFile, caFile }: CertificateFiles): Promise<Certificates> {
  const text = async (file: string, flag: string): Promise<string> => {
    try {
      return (await readFile(file, 'utf8')).replace(/^\uFEFF/, '');
    } catch (cause) {
      throw new Error(`Cannot read ${flag}. Without the file flags, Snug issues its own certificate`, {
        cause,
      });
    }
  };
  const [cert, key] = [await text(certFile, '--tls-cert-file'), await text(keyFile, '--tls-private-key')];
  const ca = await text(caFile, '--client-ca-file').catch(() => '');
  return { cert, key, caBundle: ca.includes('-----END CERTIFICATE-----') ? ca : undefined };
}

/** A pair that the API server would refuse does not replace one that it takes. */
function noWorse(next: Certificates, current: Certificates, hosts: readonly string[]): Certificates {
  const nowMs = Date.now();
  // One that is for none of the hosts may be reached by another way.
  const names = whyUnusable(current.cert, hosts, nowMs) ? [] : hosts;
  const problem = whyUnusable(next.cert, names, nowMs);
  if (problem && next.cert !== current.cert) throw new Error(`${problem}, so the one before stays in use`);
  return next;
}

function usable(certificates: Certificates, { certFile, keyFile }: CertificateFiles): Certificates {
  const { cert, key } = certificates;
  try {
    // An empty text would pass, and so would a key of another type.
    if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)))
      throw new Error('they do not match');
    createSecureContext({ cert, key });
    return certificates;
  } catch (cause) {
    throw new Error(`${certFile} and ${keyFile} are not a certificate and its key, in PEM`, { cause });
  }
}

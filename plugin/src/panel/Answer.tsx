import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { isLocal, webUrl } from "../addresses";
import type { Reply, Source } from "../api/types";
import { CopyButton } from "../controls/CopyButton";
import { Icon } from "../controls/Icon";
import type { Host } from "../host";
import { labels } from "../labels";
import { Markdown } from "../markdown/Markdown";
import type { Marker } from "../markdown/tokens";
import type { Turn } from "../state/history";
import { AskPerson } from "./AskPerson";
import { BookLink, ExternalLink } from "./BookLink";
import { addressOf, Citation, SourceList, titleOf } from "./Citations";
import { ConfidenceSummary } from "./Confidence";
import { useSurroundings } from "./context";
import { Feedback } from "./Feedback";
import { Caveats, Notice, Refusal, Related } from "./Notices";
import { Passages, splitPassages } from "./Passages";
import { PartlyUnverified } from "./Unverified";

export function Answer({ turn }: { turn: Turn }) {
  const { host } = useSurroundings();
  const { response } = turn;
  const { status, answer_kind: kind, confidence, support_url } = response;
  const isPinned = response.metadata?.model === "pinned";
  const isUnsure = status === "insufficient_context" || kind === "closest" || confidence?.level === "low";
  const person = support_url && <AskPerson address={support_url} />;
  return (
    <div class="askbook-answer" data-status={status} data-answer-kind={kind}>
      <Caveats reply={response} />
      {isPinned && (
        <p class="askbook-caption">
          <Icon name="pin" />
          {labels.pinned}
        </p>
      )}
      {status === "insufficient_context" ? <Refusal reply={response} /> : <CitedText turn={turn} />}
      <Related reply={response} />
      {status !== "conversational" && (
        <>
          {isUnsure && person}
          <Feedback turn={turn} wayOn={!isUnsure && person}>
            {confidence && kind !== "closest" && !isPinned && <ConfidenceSummary confidence={confidence} />}
            {response.answer && <CopyButton text={withReferences(response, host)} label={labels.copyAnswer} />}
          </Feedback>
        </>
      )}
    </div>
  );
}

function CitedText({ turn: { query, response: reply } }: { turn: Turn }) {
  const [text, sources] = [reply.answer ?? "", reply.sources ?? []];
  const isClosest = reply.answer_kind === "closest";
  // A model may write a bold line and a marker too, and what follows that is not the book's own text.
  const quotes = isClosest || reply.metadata?.model === "extractive";
  const { opening, passages } = useMemo(() => splitPassages(quotes ? text : "", sources), [quotes, text, sources]);

  // A pinned answer is its own source, so only one with a link has anywhere to lead.
  const leadsNowhere = reply.metadata?.model === "pinned" && !webUrl(sources[0]?.metadata.url);
  // Each line of a quoted outline is a link to its section already.
  const listsSources = !leadsNowhere && !(quotes && query.action === "outline");

  function marker(token: Marker, claim: string) {
    if (leadsNowhere) return "";
    const source = sources.find(({ citation_index }) => citation_index === token.index);
    return source && <Citation source={source} appearance={token.appearance} claim={claim} />;
  }

  // A link to another site is never taken for a page of this one.
  function link(url: URL, children: ComponentChildren) {
    const Link = isInBook(url, sources) ? BookLink : ExternalLink;
    return <Link url={url}>{children}</Link>;
  }

  const props = { text, marker, link };
  const hasCards = passages.length > 0;
  const before = opening.length > 0 && <Markdown blocks={opening} {...props} />;
  const pieces = reply.unverified;
  const written = pieces?.length ? <PartlyUnverified pieces={pieces} {...props} /> : <Markdown {...props} />;
  const uncarded = sources.filter((source) => !passages.some((passage) => passage.source === source));
  return (
    <>
      {isClosest && <Notice kind="closest">{(hasCards && before) || <b>{labels.closestTitle}</b>}</Notice>}
      {hasCards ? !isClosest && before : written}
      {hasCards && (
        <Passages
          passages={passages}
          sources={sources}
          label={isClosest ? labels.closestPassages : labels.passages}
          {...props}
        />
      )}
      {listsSources && uncarded.length > 0 && <SourceList sources={uncarded} />}
    </>
  );
}

function isInBook(url: URL, sources: Source[]): boolean {
  return sources.some(({ metadata }) => webUrl(metadata.url)?.origin === url.origin);
}

/** A book with no site URL is indexed under localhost, where nothing may be serving it. Its links lead here instead. */
function withReferences({ answer, sources }: Reply, host: Host): string {
  function reachable(address: string | null): string | undefined {
    const url = addressOf(address, host);
    const path = url && isLocal(url) && isInBook(url, sources ?? []) && host.locate(url);
    return path ? new URL(path, location.href).href : url?.href;
  }
  const text = (answer ?? "").replace(/(?<=\]\()http:[^\s)]+/g, (address) => reachable(address) ?? address);
  const reference = (source: Source) =>
    `[${source.citation_index}] ${reachable(source.metadata.url) ?? titleOf(source)}`;
  return `${text}\n\n${(sources ?? []).map(reference).join("\n")}`;
}

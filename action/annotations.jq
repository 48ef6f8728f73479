# A JSON report as workflow commands. The runner keeps ten errors, and the last step needs one.

def message: .[:3000] | gsub("%"; "%25") | gsub("\r"; "%0D") | gsub("\n"; "%0A");
def property: .[:200] | message | gsub(":"; "%3A") | gsub(","; "%2C");
def command($level): "::\($level) title=\(.title | property)::\(.text | message)";

def percent: ((. - 1) * 1000 | round) / 10 | if . > 0 then "+\(.)%" else "\(.)%" end;

def figures:
  if (.base | type) == "string" and (.head | type) == "string" and .base != .head
  then " (\(.base) -> \(.head))"
  elif .ratio and .ratio != 1 then " (\(.ratio | percent))"
  else "" end;

def annotation: {
  title: "flopgate: \(.name)",
  text: ["\(.name): \(.counter // .metric) \(.status)\(figures)", .detail // empty,
         (.next[]? | "\(.purpose): \(.command)")] | join("\n")
};

def is_bad($strict):
  (.status | IN("worse", "changed", "removed"))
  or (.status == "inconclusive" and $strict and (.base_broken | not));

.strict as $strict
| [.checks[] | select(is_bad($strict))] as $bad
| limit(9; (.errors[] | {title: "flopgate", text: .}),
           (.checks[] | select(.status == "error") | annotation),
           ($bad[] | select(.advisory | not) | annotation)
        | command("error")),
  limit(9; (.description_changes[]?
            | {title: "flopgate", text: "the sides differ in \(.setting): \(.base) -> \(.head)"}),
           ($bad[] | select(.advisory) | annotation)
        | command("warning"))

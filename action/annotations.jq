# A JSON report as workflow commands. The runner keeps ten errors, and the last step needs one.

def message: .[:3000] | gsub("%"; "%25") | gsub("\r"; "%0D") | gsub("\n"; "%0A");
def property: .[:200] | message | gsub(":"; "%3A") | gsub(","; "%2C");
def place: if .file then "file=\(.file | property),line=\(.line)," else "" end;
def command($level): "::\($level) \(place)title=\(.title | property)::\(.text | message)";

def percent: ((. - 1) * 1000 | round) / 10 | if . > 0 then "+\(.)%" else "\(.)%" end;

def figures:
  if (.base | type) == "string" and (.head | type) == "string" and .base != .head
  then " (\(.base) -> \(.head))"
  elif .ratio and .ratio != 1 then " (\(.ratio | percent))"
  else "" end;

def cause:
  "\(.share * 100 | round)% in \(.function)\(if .changed then " (changed)" else "" end)"
  + ({kernel: ", in the kernel", waiting: ", waiting"}[.activity] // "");

def annotation: {
  title: "flopgate: \(.name)",
  file: .causes[0].file,
  line: .causes[0].line,
  text: ["\(.name): \(.counter // .metric) \(.status)\(figures)", .detail // empty,
         (.causes[]? | cause), (.others[]? | "likewise \(.name): \(.metric)\(figures)"),
         (.next[]? | "\(.purpose): \(.command)")] | join("\n")
};

# Checks that fail for one cause get one annotation, and go first.
def by_cause:
  (map(select(.causes)) | group_by(.causes[0] | [.function, .file, .line])[]
   | sort_by(-(.ratio // infinite)) | .[0] + {others: .[1:]}),
  (.[] | select(.causes | not));

def is_bad($strict):
  (.status | IN("worse", "changed", "removed"))
  or (.status == "inconclusive" and $strict and (.base_broken | not));

.strict as $strict
| [.checks[] | select(is_bad($strict))] as $bad
| limit(9; (.errors[] | {title: "flopgate", text: .}),
           (.checks[] | select(.status == "error") | annotation),
           ($bad | map(select(.advisory | not)) | by_cause | annotation)
        | command("error")),
  limit(9; (.description_changes[]?
            | {title: "flopgate", text: "the sides differ in \(.setting): \(.base) -> \(.head)"}),
           ($bad | map(select(.advisory)) | by_cause | annotation)
        | command("warning"))

# Takes an array of audit entries, and prints each with its shape kept and whatever tells who or where replaced.

def private: test("password$|secret|token|cert|key(name)?$|principalSubject|oauthClientId|serviceAccountDelegationInfo"; "i");
def blank: walk(if type == "string" then "scrubbed" else . end);
def swap($from; $to): if $from == "" then . else split($from) | join($to) end;

# Google's own agents keep their domain, since that is how they are told from people.
def address:
  if test("^holdfast-reconciler@") then "holdfast-reconciler@acme-holdfast.iam.gserviceaccount.com"
  elif test("@(gcp-sa-[a-z-]+\\.iam|container-engine-robot\\.iam|cloudservices|system)\\.gserviceaccount\\.com$") then .
  elif endswith(".gserviceaccount.com") then "ci@acme-ci.iam.gserviceaccount.com"
  else "dev@example.com" end;

def text:
  gsub("(?<address>[\\w.+-]+@[\\w-]+(\\.[\\w-]+)+)"; .address | address)
  | gsub("(?<![\\w./-])(\\d{1,3}\\.){3}\\d{1,3}(?![\\w.-])"; "192.0.2.1")
  | swap($project; "acme-scratch") | swap($home; "acme-holdfast") | swap($number; "123456789012");

.[] | walk(
  if type == "string" then (if . == "" then . else text end)
  elif type == "object" then with_entries(if .key == "callerIp" then .value = "192.0.2.1" elif .key | private then .value |= blank else . end)
  else . end)

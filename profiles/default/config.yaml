# A killed run resumes with no further step. Tables are renamed into place, so no lock is needed.
rerun-incomplete: true
nolock: true
# The jobs are alike in size, and the default scheduler costs more than it saves.
scheduler: greedy
# Merging is brief, and a new process for it would read the whole workflow again.
force-use-threads: true

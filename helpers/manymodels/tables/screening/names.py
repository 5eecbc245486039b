"""What a column's name says that it holds. A name can raise a question, but never answers one."""

import re

_LABEL = "id|pid|no|nr|num|number|code|name|label|index|idx"
_PERSON = (
    "participants?|subjects?|subj|sub|sbj|pp|ppt|ppn|vp|vpn|proband|person|individual|"
    "respondent|patient|client|child|infant|student|pupil|observer|listener|speaker|rater|"
    "worker|prolific|user|animal|rat|mouse"
)
_GROUP = (
    "group|grp|gruppe|sex|gender|diagnosis|dx|arm|cohort|population|sample|site|school|class|"
    "country|nationality|ethnicity|race|genotype|strain|species|handedness|between"
)
_CATEGORY = (
    "condition|cond|treatment|treat|trt|type|category|region|religion|marital|occupation|lab|"
    "version|method|drug|diet|therapy|intervention|task|colour|color|origin"
)
_OCCASION = "trial|block|session|wave|visit|run|day|week|month|year|time ?stamp"
_PATTERNS = {
    "person": rf"(({_LABEL}) ?)?({_PERSON})( ?({_LABEL}))*|[psu]?id|part ?(id|no|nr)"
    r"|(participant|subject) .* id",
    "label": rf"(.* )?({_LABEL})|id .*",
    "occasion": rf"(.* )?({_OCCASION})( ?({_LABEL}|n))*",
    "group": rf"(.* )?({_GROUP})s?( ?({_LABEL}))*",
    "category": rf"(.* )?({_GROUP}|{_CATEGORY})s?( ?({_LABEL}))*",
    "accuracy": r"(.* )?(acc|accuracy|correct|corr|iscorrect)",
    "author": "(first )?authors?( names?)?",
    "study": "(first )?authors?( names?| ?year)?|(study|paper) ?(name|label|id)?|citation",
    "sex": "sex|gender",
    "variance": r"v ?[idgzr]?|se ?(2|sq\w*)|(.* )?((samp)?var|vars|variances?)( .*)?",
    "standard error": r"(?!se ?(2|sq))(.* )?(sei?|stderr|std err|std error|standard error)( .*)?",
    "correlation": r"r|ri|rho|(.* )?(cor|corr|correlation)( .*)?",
    "ratio": r"(?!.*(log|ln))(.* )?(or|odds|rr|hr|irr|\w*ratio|relative risk)s?( .*)?",
}


def is_named(kind: str, name: object) -> bool:
    """Whether a name such as "SubjectID" or "age_group" is one of the usual ones for a kind."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    words = re.findall(r"[^\W_]+", spaced.lower())
    return bool(re.fullmatch(_PATTERNS[kind], " ".join(words)))

from buildcheck.formats.python.values import Text as Text

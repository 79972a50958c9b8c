from .brute import Brute as Brute
from .checking import Verdict as Verdict
from .checking import check as check
from .reach import Reach as Reach
from .solutions import Solutions as Solutions
from .solving import Answer as Answer
from .solving import Solution as Solution
from .solving import solve as solve

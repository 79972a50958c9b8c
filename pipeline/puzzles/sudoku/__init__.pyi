from .explaining import explain as explain
from .searches.canonical import Canonical as Canonical
from .searches.grids import Grids as Grids
from .searches.make import MakeSudoku as MakeSudoku
from .searches.rate import Rate as Rate
from .searches.solve import Solve as Solve
from .solving import Answer as Answer
from .solving import solve as solve

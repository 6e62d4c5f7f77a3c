package decimal

import (
	"os"
	"strconv"
)

var precision int

func init() {
	precision, _ = strconv.Atoi(os.Getenv("DECIMAL_PRECISION"))
}

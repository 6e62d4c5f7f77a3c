package stock

import "strconv"

// Add lists one item.
func (r *Report) Add(item string, count int) {
	r.total += count
	r.table.Append([]string{item, strconv.Itoa(count)})
}

// Print ends the table with the total.
func (r *Report) Print() {
	r.table.SetFooter([]string{"All", strconv.Itoa(r.total)})
	r.table.Render()
}

--- A new list of the entries of all the lists, in order.
---@param ... table
---@return table
return function(...)
  local all = {}
  for _, list in ipairs({ ... }) do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end
